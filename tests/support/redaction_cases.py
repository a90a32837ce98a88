"""Model-labelled lines with and without secrets.

Secrets are made at run time, so that no scanner takes this file for a leak. Each template has one
`<<kind>>`, which marks exactly what must go.
"""

import base64
import json
import random
import re
import string

_WORDS = ["harbour", "falcon", "Winter", "tiger", "Marmot", "copper", "Orchid", "granite"]
_ALNUM = string.ascii_letters + string.digits


def _some(chance, length, alphabet=_ALNUM):
    return "".join(chance.choices(alphabet, k=length))


def _password(chance):
    word, other = chance.sample(_WORDS, 2)
    return chance.choice(
        [
            f"{word}{chance.randint(1, 99)}",
            f"{word}{chance.randint(2019, 2027)}!",
            f"{word}-{other}-{chance.randint(10, 99)}",
            f"{word[0].upper()}r0{other}&{chance.randint(1, 9)}",
            f"{_some(chance, 5)}7#{_some(chance, 6)}",
            f"{_some(chance, 3)}4{_some(chance, 12)}",
        ]
    )


def _jwt(chance):
    parts = ({"alg": "HS256", "typ": "JWT"}, {"sub": _some(chance, 12)})
    encoded = (base64.urlsafe_b64encode(json.dumps(each).encode()).decode() for each in parts)
    return ".".join([*(each.rstrip("=") for each in encoded), _some(chance, 43)])


def _key_lines(chance):
    return "\n".join(base64.b64encode(chance.randbytes(48)).decode() for _ in range(5))


def _key_block(chance):
    name = chance.choice(["RSA ", "EC ", "OPENSSH ", "ENCRYPTED ", ""]) + "PRIVATE" + " KEY"
    return f"-----BEGIN {name}-----\n{_key_lines(chance)}\n-----END {name}-----"


def _issued(chance):
    prefix, length = chance.choice(
        [("sk-", 48), ("sk-proj-", 64), ("ghp_", 36), ("glpat-", 20), ("hf_", 34), ("AIza", 35)]
    )
    return prefix + _some(chance, length)


KINDS = {
    "password": _password,
    "word": lambda chance: chance.choice(["swordfish", "letmein", "opensesame", "Bluebird"]),
    "phrase": lambda chance: " ".join(chance.sample(_WORDS, 4)).lower(),
    "pin": lambda chance: _some(chance, 6, string.digits),
    "token": lambda chance: _some(chance, chance.choice([24, 32, 40])),
    "hex": lambda chance: chance.randbytes(16).hex(),
    "base64": lambda chance: base64.b64encode(chance.randbytes(32)).decode(),
    "aws": lambda chance: "AK" + "IA" + _some(chance, 16, string.ascii_uppercase + "234567"),
    "issued": _issued,
    "jwt": _jwt,
    "block": _key_block,
    "block-in-json": lambda chance: _key_block(chance).replace("\n", "\\n"),
}


def secret(kind, seed=0):
    return KINDS[kind](random.Random(f"{kind}{seed}"))


def filled(template, seed):
    """The line, and the secret in it."""
    before, kind, after = re.split(r"<<([\w-]+)>>", template)
    value = secret(kind, f"{template}{seed}")
    return before + value + after, value


WITH_SECRET = [
    "my password is <<password>>",
    "My password is <<word>>.",
    "my password is <<word>> and it does not work",
    "my password is <<word>> how do I log in to the portal?",
    "my passphrase is <<phrase>>",
    "My VPN password is <<password>>, why is it refused?",
    "The password is <<word>>.",
    "The password for the backup server is <<password>> if you need it.",
    "The admin password was changed to <<password>> on Monday.",
    "the password I use for the wiki is <<password>>",
    'The passphrase is "<<phrase>>".',
    "I logged in with password <<password>> but it failed",
    "I used <<password>> as the password",
    "<<password>> is my password",
    "user admin, pass <<password>>",
    "login: admin / <<password>>",
    "pw: <<password>>",
    "Password: <<word>>",
    "Password:\n<<password>>\n",
    "**Password:** <<password>>",
    "| password | <<password>> |",
    "My PIN is <<pin>>.",
    "Mein Passwort ist <<password>>",
    "Mot de passe : <<password>>",
    "我的密码是<<password>>，请帮我",
    "password=<<word>>",
    "password = <<password>>",
    "DB_PASSWORD=<<password>>",
    "DB_PASS=<<word>>",
    "export PGPASSWORD='<<password>>'",
    "  adminPassword: <<password>>",
    "spring.datasource.password=<<password>>",
    '{"user": "ops", "password": "<<phrase>>"}',
    '{"client_secret":"<<token>>","grant_type":"client_credentials"}',
    '{"arguments": "{\\"password\\": \\"<<password>>\\"}"}',
    "{'apiKey': '<<hex>>'}",
    "<password><<password>></password>",
    '<add key="SmtpPassword" value="<<password>>" />',
    "Server=db1;Database=ops;User Id=sa;Password=<<password>>;Encrypt=true",
    "Driver={ODBC};Uid=sa;Pwd=<<password>>;",
    "host=db1 user=ops password=<<password>> dbname=ops",
    "AccountName=ops;AccountKey=<<base64>>;EndpointSuffix=core.windows.net",
    "postgresql://ops:<<password>>@db1.site.example:5432/ops",
    "mongodb+srv://ops:<<word>>@cluster.site.example/ops?retryWrites=true",
    "redis://:<<token>>@cache:6379/0",
    "https://<<token>>@git.site.example/ops/tools.git",
    "https://api.site.example/v1/items?api_key=<<hex>>&page=2",
    "https://store.site.example/a.pdf?sv=2022-11-02&sig=<<token>>&se=2027",
    "Authorization: Bearer <<token>>",
    "authorization: Basic <<base64>>",
    'curl -H "X-Api-Key: <<hex>>" https://api.site.example',
    "Cookie: sessionid=<<hex>>",
    "curl -u admin:<<password>> https://site.example",
    "mysql -u root -p<<password>> ops",
    "sshpass -p <<password>> ssh ops@host",
    "tool --password <<word>> --verbose",
    "CREATE ROLE ops WITH LOGIN PASSWORD '<<word>>';",
    "ALTER USER ops IDENTIFIED BY <<password>>;",
    "aws_secret_access_key = <<base64>>",
    "aws_access_key_id = <<aws>>",
    "SECRET_KEY = '<<token>>'",
    "token=<<password>>",
    "secret: <<password>>",
    "my API key is <<hex>>",
    "Here is the token: <<token>>",
    "use the key <<token>> for the test server",
    "it rejects <<issued>> with a 401",
    "the gateway sent <<jwt>>.",
    "Why does this not load?\n<<block>>\nThanks",
    '{"private_key": "<<block-in-json>>\\n"}',
    "hi, can't get into the CMMS. username jdoe password <<password>> thanks",
    "Temp password for the new starter: <<password>> (expires Friday)",
    "Your one-time password is <<pin>>",
    "The wifi key is <<password>>",
    "root's password is now <<password>>",
    "set the service account password to <<password>> and restart",
    "Password - <<password>>",
    "U: operator P: <<password>>",
    "Username: ops\tPassword: <<word>>\tHost: db1",
    "the combination for the key safe is <<pin>>",
    "Das Kennwort lautet <<password>>.",
    "Пароль: <<password>>",
    "la contraseña es <<password>>",
    "MYSQL_ROOT_PASSWORD: <<word>>",
    "      - POSTGRES_PASSWORD=<<password>>",
    "ENV API_TOKEN <<token>>",
    '$env:OPENAI_API_KEY = "<<hex>>"',
    "$cred = ConvertTo-SecureString '<<password>>' -AsPlainText -Force",
    "net use Z: \\\\files\\ops /user:SITE\\ops <<password>>",
    "machine git.site.example login ops password <<password>>",
    "db1:5432:ops:ops:<<password>>",
    "enable secret 0 <<password>>",
    "snmp-server community <<password>> RO",
    'wpa_passphrase="<<phrase>>"',
    "PrivateKey = <<base64>>",
    "//registry.site.example/:_authToken=<<token>>",
    '"auth": "<<base64>>"',
    "conn = connect(host='db1', user='ops', passwd='<<password>>')",
    'client.setPassword("<<password>>");',
    "const apiSecret = `<<token>>`;",
    "define('DB_PASSWORD', '<<password>>');",
    "jdbc:sqlserver://db1:1433;user=sa;password=<<password>>;encrypt=true",
    "amqps://ops:<<password>>@mq.site.example/vhost",
    "ftp://backup:<<word>>@10.0.4.2/",
    "Endpoint=sb://ops.site.example/;SharedAccessKeyName=send;SharedAccessKey=<<base64>>",
    "GET /export?access_token=<<token>> HTTP/1.1",
    "PRIVATE-TOKEN: <<token>>",
    "Ocp-Apim-Subscription-Key: <<hex>>",
    'headers = {"Authorization": "Bearer <<jwt>>"}',
    "docker login -u ops -p <<password>> registry.site.example",
    "openssl pkcs12 -in a.p12 -passin pass:<<password>>",
    "2026-03-01 12:00:01 WARN login failed user=ops pwd=<<password>> ip=10.0.0.4",
    "Is <<aws>> still active?",
    "> <<block>>",
    "recovery code <<token>>",
]

WITHOUT_SECRET = [
    "The password is stored as a salted hash.",
    "My password is expired, how do I reset it?",
    "my password is not working",
    "My password is too short.",
    "The password is incorrect.",
    "What is the password policy for contractors?",
    "Passwords must be at least 12 characters long.",
    "The password must be changed every 90 days.",
    "The password is 8-64 characters long.",
    "The password is SHA-256 hashed.",
    "Forgot your password? Call extension 4411.",
    "Password: required",
    "Password: see the sealed envelope in the safe",
    "password: The password to connect with.",
    "Enter password:",
    "password_encryption = scram-sha-256",
    "PasswordAuthentication no",
    "password = ${DB_PASSWORD}",
    "password=<your password>",
    "password = getpass.getpass()",
    "self.password = password",
    "postgresql://user:password@localhost/mydb",
    "https://site.example:8443/docs/a@b",
    "PWD=/home/ops/reports",
    "The key is to bleed the pump first.",
    "The secret is patience.",
    "Primary key: customer_id",
    "Key: PROJ-1234",
    "key=value",
    "max_tokens=4096",
    "The next token is a comma.",
    "token: string",
    "The bearer of this letter may enter.",
    "Authorization: required for all visitors",
    "The leak was identified by inspection.",
    "The valve is identified by QX-204.",
    "Pin 12 is ground. PIN 3: 5V",
    "Result: pass. Second pass: 2026-03-01",
    "The bypass is BV-2041.",
    "Order part QX-204-7731-B or SK-2040-1180-3321-9921-A.",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "SHA-256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "id 123e4567-e89b-12d3-a456-426614174000",
    "Key fingerprint: SHA256:nThbg6kXUpJWGl7E1IGOCspRomTxdCARLviKw6E5SY8",
    "Serial number 4CE0460D0G, firmware 4.2.1",
    "Install sk-learn-intelex-extension-for-python first.",
    "ssh_key = ~/.ssh/id_ed25519",
    "The file begins with -----BEGIN " + "PRIVATE KEY----- and ends likewise.",
    "-----BEGIN CERTIFICATE-----\nMIIDdzCCAl+gAwIBAgIEAgAAuTANBgkqhkiG9w0BAQUFADBa\n",
    "mysql -u root -p ops",
    "Reset the password in section 4.2.1 of the manual.",
    "How often does the password for SAP-ERP2 expire?",
    "The default password is printed on the label.",
    "Our password is managed by IT.",
    "The password field is VARCHAR2(30).",
    "Password length: 14",
    "Password expiry: 2026-06-30",
    'password authentication failed for user "ops"',
    "ORA-01017: invalid username/password; logon denied",
    "Change your password at https://id.site.example/reset2",
    "The password standard is NIST800-63B.",
    "def login(user: str, password: str) -> bool:",
    "if password == expected_hash:",
    "password: !vault |",
    "passwd: files systemd",
    "Token ring networks ran at 16Mbit/s.",
    "The access token is valid for 3600 seconds.",
    "token_type: Bearer",
    "API key: ask the service desk",
    "The key is 2048-bit RSA.",
    "Woodruff key: DIN6888-5x7.5",
    "Registry key: HKLM\\Software\\Policies",
    "Key: reports/2026/03/inspection-0412.pdf",
    "cache key = 5d41402abc4b2a76b9719d911017c592",
    "public key: AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl",
    "Classification: SECRET: NOFORN",
    "Top secret: handle via approved channels only",
    "The secretary is Ms Okafor, room B2-114.",
    "Dowel pin: ISO8734-6x24",
    "Low-pass: 20kHz",
    "Gate pass GP-2026-0417 was issued.",
    "Compass = HMC5883L",
    "md5 d41d8cd98f00b204e9800998ecf8427e  empty.txt",
    "image@sha256:2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae",
    "NSN 5310-00-761-6882, lot A7X9K2M4Q8",
    "IBAN format: DE00 0000 0000 0000 0000 00",
    "git@git.site.example:ops/tools.git",
    "ssh -p 2222 ops@10.0.4.2",
    "docker run -u 1000:1000 -p 8080:80 nginx",
    "Signature: J. Smith, 12 March 2026",
]
