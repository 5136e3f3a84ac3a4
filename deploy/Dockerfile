# From the repository's root: docker build -f deploy/Dockerfile -t orbwatch .
FROM python:3.12-slim-trixie AS build
RUN python -m venv /opt/orbwatch
ENV PATH=/opt/orbwatch/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY deploy/requirements.txt ./
RUN pip install --no-deps --requirement requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY schemas schemas
COPY monitor monitor
COPY stream stream
RUN pip install --no-deps . && pip check

FROM python:3.12-slim-trixie
COPY --from=build /opt/orbwatch /opt/orbwatch
RUN useradd --uid 10001 --create-home orbwatch && chmod 755 /home/orbwatch && install --directory --owner orbwatch /data
USER 10001
WORKDIR /data
# Inside a container, loopback could not be reached through a published port.
# Kernels that were compiled for the builder's own processor would be compiled again on any other.
ENV PATH=/opt/orbwatch/bin:$PATH \
    NUMBA_CACHE_DIR=/home/orbwatch/.cache/numba \
    NUMBA_CPU_NAME=generic \
    ORBWATCH_HOST=0.0.0.0 \
    ORBWATCH_LOG_FORMAT=json
# Compiles the numerical code now, so that a container starts in seconds.
RUN orbwatch demo --once
RUN python -m stream.process.precompile
EXPOSE 8642
HEALTHCHECK --start-period=60s CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8642, timeout=10); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["orbwatch"]
CMD ["run"]
