"""A broker as a company runs it: a private CA, SCRAM over TLS, mutual TLS, and ACLs."""

import asyncio
import json
import subprocess
from base64 import urlsafe_b64encode

from aiokafka import AIOKafkaClient
from aiokafka.protocol.admin import CreateAclsRequest

from tests.kafka.rig import Broker, free_port

USERS = ("worker", "publisher", "reader")
RESOURCES = {"topic": 2, "group": 3}
OPERATIONS = {"Read": 3, "Write": 4, "Delete": 6, "DescribeConfigs": 10}
LITERAL = ALLOW = 3


def password_of(user):
    return f"{user}-s3cret"


def token_of(user, expires_s=4_000_000_000):
    """An unsigned JWT, which is what Kafka's built-in validator takes."""
    parts = ({"alg": "none"}, {"sub": user, "iat": 1_000_000_000, "exp": expires_s})
    return "".join(urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


def make_certificate(folder, name, signer=None):
    """NAME.pem and NAME.key. One that nobody signs is a CA."""
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-out", f"{name}.pem", "-keyout", f"{name}.key"]
    if signer:
        command += ["-CA", f"{signer}.pem", "-CAkey", f"{signer}.key"]
        command += ["-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=IP:127.0.0.1"]
    else:
        command += ["-addext", "keyUsage=keyCertSign"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


class SecuredBroker(Broker):
    """`address` is a plain listener whose user may do anything. Only the tests' own set-up uses it."""

    def __init__(self, folder):
        super().__init__(folder)
        make_certificate(folder, "ca")
        make_certificate(folder, "other-ca")
        make_certificate(folder, "stranger", signer="other-ca")
        for name in ("broker", *USERS):
            make_certificate(folder, name, signer="ca")
        (folder / "keystore.pem").write_text((folder / "broker.key").read_text() + (folder / "broker.pem").read_text())
        self.addresses = {"scram": f"127.0.0.1:{free_port()}", "mutual": f"127.0.0.1:{free_port()}"}
        self.format_options = " ".join(
            f"--add-scram SCRAM-SHA-512=[name={user},password={password_of(user)}]" for user in USERS
        )
        self.properties |= {
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://127.0.0.1:{self.controller_port},"
            f"SASL_SSL://{self.addresses['scram']},SSL://{self.addresses['mutual']}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "keystore.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": folder / "ca.pem",
            "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512,OAUTHBEARER",
            "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": (
                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
                'unsecuredLoginStringClaim_sub="broker";'
            ),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
        }

    def login(self, way, user):
        """Kafka settings."""
        common = {"brokers": self.addresses[way], "ca_file": self.folder / "ca.pem"}
        if way == "scram":
            return common | {"username": user, "password": password_of(user)}
        return common | {"cert_file": self.folder / f"{user}.pem", "key_file": self.folder / f"{user}.key"}

    def grant(self, acls_by_user, but=()):
        """ACLs as `orbwatch topics --json` prints them, but for some pairs of resource name and operation."""

        async def create():
            client = AIOKafkaClient(bootstrap_servers=self.address)
            await client.bootstrap()
            for user, acls in acls_by_user.items():
                for acl in acls:
                    for operation in acl["operations"]:
                        if (acl["name"], operation) not in but:
                            resource = RESOURCES[acl["resource"]], acl["name"], LITERAL
                            request = CreateAclsRequest(*resource, f"User:{user}", "*", OPERATIONS[operation], ALLOW)
                            assert (await client.send(1, request)).creation_responses[0][0] == 0
            await client.close()

        asyncio.run(create())
