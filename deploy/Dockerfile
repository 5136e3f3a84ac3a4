# From the repository's root: docker build -f deploy/Dockerfile -t orbwatch .
FROM python:3.12-slim AS build
RUN python -m venv /opt/orbwatch
ENV PATH=/opt/orbwatch/bin:$PATH PIP_NO_CACHE_DIR=1
# PyPI's torch for Linux brings about 3 GB of CUDA libraries.
RUN pip install torch --index-url https://download.pytorch.org/whl/cpu
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY schemas schemas
COPY monitor monitor
COPY stream stream
RUN pip install .

FROM python:3.12-slim
COPY --from=build /opt/orbwatch /opt/orbwatch
RUN useradd --uid 10001 --create-home orbwatch && install --directory --owner orbwatch /data
USER 10001
WORKDIR /data
# Inside a container, loopback could not be reached through a published port.
ENV PATH=/opt/orbwatch/bin:$PATH \
    NUMBA_CACHE_DIR=/home/orbwatch/.cache/numba \
    ORBWATCH_HOST=0.0.0.0 \
    ORBWATCH_LOG_FORMAT=json
# Compiles the numerical code now, so that a container starts in seconds.
RUN orbwatch demo --once
EXPOSE 8642
HEALTHCHECK --start-period=60s CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8642, timeout=10); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["orbwatch"]
CMD ["run"]
