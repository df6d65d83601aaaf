"""Each way to spell a secret is masked, and what only looks like one is not."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphapp.util.secrets.masking import mask_facet, mask_text, may_hold_secret
from graphapp.util.secrets.url_credentials import without_credentials

# What stands between « and » must go, and nothing else.
SPELLINGS = r"""
connect(host="db", password="«Ses ame»", port=1)
connect(password=«Sesame», port=1)
connect(password=«Sesame»)
connect(password=«Sesame», token="«Sesame»").execute("select 1")
PGPASSWORD="«Sesame»" psql
export PGPASSWORD=«Ses&ame1» && psql
DB_PASSWORD_PROD=«Sesame» run
SECRET_KEY_BASE=«Sesame»
password = «Sesame»
password: «open sesame now»
login failed, password:«Sesame» for etl
password: str = "«Sesame»"
password := '«Sesame»'
:password => "«Sesame»"
password = '''«Ses'ame»'''
password=b'«Sesame»'
password='«Sesame, cut sho»
os.environ["API_TOKEN"] = "«Sesame»"
config {"password": "«Ses\"ame»", "user": "etl"}
config {'password': '«Sesame»'}
config {"password":«12345»,"user":"etl"}
"{\"clientSecret\": \"«Sesame»\", \"user\": \"etl\"}"
[{"name": "DB_PASSWORD", "value": "«Sesame»"}]
{"db.pass": "«Sesame»", "proxy.auth": "«Sesame»"}
requests.get(url, auth=«("etl", "Sesame")»)
reader.option("password", "«Sesame»").load()
[('spark.hadoop.fs.s3a.secret.key', '«Sesame»')]
<password>«Sesame»</password>
<name>fs.s3a.secret.key</name> <value>«Sesame»</value>
mysql --password «Sesame» -h db
tool --api-key=«Sesame» --client-secret '«Ses ame»'
['tool', '--token', '«Sesame»']
java -Djavax.net.ssl.keyStorePassword=«Sesame» -jar x
mysql -u etl -p«Sesame» shop
sshpass -p «Sesame» ssh db
docker login -u etl -p «Sesame»
sqlcmd -S db -U etl -P «Sesame»
redis-cli -h cache -a «Sesame»
curl -u etl:«Sesame» https://example.com
sqlplus -s scott/«Sesame»@db
aws configure set aws_secret_access_key «Sesame»
machine db login etl password «Sesame»
Authorization: Bearer «Sesame»
curl -H "Authorization: Basic «U2VzYW1l==»" -H 'X-Api-Key: «Sesame»' x
{'Authorization': '«Bearer Sesame»'}
Cookie: «a=Sesame; b=Sesame»
sent Bearer «Sesame0123» to it
postgres://etl:«Ses/ame»@db.example/shop
postgres://app:«p@ss:w»@db:5432/shop
postgres://app:«p@s/s#w?»@db.example/shop
postgres://etl@server:«Sesame»@db.example/shop
postgres://etl:«123/Sesame»@db.example/shop
postgres://etl:«Ses'ame»@db
connecting as scott/«Sesame»@//db:1521/shop
CREATE USER etl PASSWORD $$«Sesame»$$
failed to select a host, user = etl and password = «Sesame»
redis://:«Sesame»@cache
https://«Sesame»@git.example/team/repo.git
https://«Sesame:x-oauth-basic»@git.example/team/repo.git
etl:«Sesame»@tcp(db:3306)/shop
https://blob/c?sv=1&sig=«abc%2F»&se=2
https://s3/x?X-Amz-Signature=«0abc»&X-Amz-Security-Token=«Sesame»
odbc_connect=UID%3Detl%3BPWD%3D«Sesame»
jdbc:mysql://db/shop?user=a&password=«Sesame»&ssl=1
jdbc:sqlserver://db:1433;user=a@b;password=«Ses ame»;encrypt=true
Server=db;PWD=«{a;b}»;UID=x
AccountName=a;AccountKey=«Ses+ame==»;EndpointSuffix=x
jdbc:oracle:thin:scott/«tiger»@db:1521
select * from dblink('host=db password=«Sesame» user=etl', 'select 1')
PlainLoginModule required username="etl" password="«Sesame»";
COPY t FROM 's3://lake/x' ACCESS_KEY_ID 'id' SECRET_ACCESS_KEY '«Sesame»' SESSION_TOKEN '«Sesame»'
COPY t FROM 's3://x' CREDENTIALS '«aws_access_key_id=a;aws_secret_access_key=Sesame»'
CREATE STAGE s CREDENTIALS=(AWS_KEY_ID='a' AWS_SECRET_KEY='«Sesame»')
COPY INTO @s FROM (SELECT 1) CREDENTIALS = (AZURE_SAS_TOKEN = '«Sesame»') ENCRYPTION = (MASTER_KEY = '«Sesame»')
CREATE USER etl WITH ENCRYPTED PASSWORD '«Ses''ame»'
CREATE LOGIN etl WITH PASSWORD = N'«Sesame»'
CREATE USER etl IDENTIFIED BY «Sesame»;
alter user etl identified with mysql_native_password by «'Sesame'»
CREATE SECRET s (TYPE s3, KEY_ID 'a', SECRET '«Sesame»')
CREATE TABLE t USING jdbc OPTIONS (user "etl", password "«Sesame»") AS SELECT 1
CREATE TABLE t WITH ('connector' = 'jdbc', 'password' = '«Sesame»')
SET fs.s3a.secret.key=«Sesame»; select 1
update users set password = '«Sesame»' where id = 1
spark.hadoop.fs.s3a.secret.key   «Sesame»
fs.azure.account.key.acct.dfs.core.windows.net=«Sesame»
--conf fs.azure.account.oauth2.client.secret.acct.dfs.core.windows.net=«Sesame»
-----BEGIN RSA PRIVATE KEY-----«\nSesame\n»-----END RSA PRIVATE KEY-----
got «eyJSesameSesame.eyJSesameSesame.Sesame» back
cloning with ghp_«SesameSesameSesameSesame»
""".strip().splitlines()

HARMLESS = r"""
select token_count, password_hash, secret from usage where token_count = 5 and token_type = 'access'
select * from a join b on a.token = b.token and a.account_key = b.account_key where a.password is not null
SELECT * FROM a JOIN b ON a.TOKEN=b.TOKEN WHERE TOKEN_KIND='word' AND first_pass = 'yes'
update users set password = new_password, token = null, api_key = md5(seed) where id = ?
select token::text, token "word", count(token) as token from t where kind in ('password', 'email') group by token
insert into users ("password", "email") select 'password=' || pw || ';' from staged
select case when token = other then 1 end, customer_key, "token" from t where "t"."token" = "u"."token"
select 1 from t where token = :token or password = %s or secret = $1
COPY t FROM 's3://lake/x' IAM_ROLE 'arn:aws:iam::1:role/load'
connect(password=os.environ["PW"], token=get_token(), secret=settings.secret, api_key=None)
def connect(user: str, password: str):
password: "{{ env_var('PW') }}"
PGPASSWORD=$PGPASSWORD psql --no-password -h db
token_count: 12, max_tokens=100, secret_name=prod/db, token_url=https://login.example
Done. PASS=12 WARN=0 ERROR=0
password authentication failed for user "etl"
Unexpected token 'FROM' at line 3
Rows are identified by their key, and the bearer receives them
abfss://c@acct.dfs.example/a
http://host:8080/users/@ada
https://example.com/a:b@c
postgres://etl@db/shop and git@git.example:team/repo.git, ada@example.com
mkdir -p out && mysql -h db -P 3306 -p
""".strip().splitlines()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_secret_is_masked_and_the_rest_stays(spelling):
    text, masked = re.sub("[«»]", "", spelling), re.sub("«.*?»", "***", spelling)
    assert mask_text(text) == masked
    assert mask_text(f"Error\n{text}") == f"Error\n{masked}"
    assert may_hold_secret(json.dumps(text).encode())


@pytest.mark.parametrize("text", HARMLESS)
def test_what_holds_no_secret_stays_as_it_is(text):
    assert mask_text(text) == text


def test_a_quoted_value_on_the_next_line():
    assert mask_text('{"password":\n  "Sesame"}') == '{"password":\n  "***"}'


def test_values_under_secret_keys():
    def facet(secret):
        return {
            "properties": {"db.pass": secret, "proxy.auth": secret, "DB_PASSWORD_PROD": secret, "apiKey": secret},
            "variables": [{"name": "AWS_SECRET_ACCESS_KEY", "value": secret}, {"name": "REGION", "value": "eu"}],
            "credentials": {"user": secret, "pins": [secret], "checked": True},
            "arguments": ["--password", secret, "--no-password", "--verbose", "run"],
            "harmless": {"token_count": 7, "tokenizer": "bpe", "pass": 3, "author": "ada", "partition_key": "day"},
        }

    assert mask_facet("custom", facet("Sesame")) == facet("***")
    of_a_column = {"fields": {"password": {"inputFields": [{"name": "users", "field": "password"}]}}}
    assert mask_facet("columnLineage", of_a_column) == of_a_column


@pytest.mark.parametrize(
    "piece",
    [
        *("a", "a.", "://a:", "://a:b@", "a:a@", "@", " ", "\\", "password", "password=", "password='", "password={"),
        *(
            ";password=${",
            "password=(' ",
            "\npassword: a b ",
            'token \\"',
            "mysql ",
            "curl -u ",
            "eyJ",
            " a/",
            "token:\n",
            "<token>a",
        ),
        *("identified by ", "identified with ", "Bearer ", "select token = ", "token  \n", ";a b", "&a", "cookie: $1 "),
    ],
)
def test_a_long_repetition_is_no_trap(piece):
    """In quadratic time, each of these would take many minutes."""
    text = f"token @ ://{piece * (300_000 // len(piece))}"
    assert mask_text(text).startswith("token @ ://")
    assert without_credentials(text).startswith("token @ ://")


@pytest.mark.parametrize(
    ("sent", "identity"),
    [
        ("postgres://etl:Ses/a@me@db.example:5432", "postgres://db.example:5432"),
        ("postgres://etl@db", "postgres://db"),
        ("https://Sesame@git.example", "https://git.example"),
        ("kafka://etl:Sesame@a:9092,b:9092", "kafka://a:9092,b:9092"),
        ("mysql://db?user=etl&password=Sesame&ssl=1", "mysql://db?ssl=1"),
        ("sqlserver://db:1433;User Id=a@b;Password={a;b};databaseName=x", "sqlserver://db:1433;databaseName=x"),
        ("jdbc:oracle:thin:scott/Sesame@db:1521", "jdbc:oracle:thin:@db:1521"),
        ("etl:Sesame@db:5432", "db:5432"),
        *(
            (same, same)
            for same in ("abfss://box@acct.dfs.example", "team:etl@prod", "hdfs://nn:8020/a@b", "s3://a?b=c")
        ),
    ],
)
def test_credentials_are_no_part_of_a_namespace(sent, identity):
    assert without_credentials(sent) == identity


@given(st.lists(st.sampled_from(["https://", "a", "a:1", ":", "@", "/", "?", "&", ";", "pwd=", "user=", "{", "}"])))
def test_a_namespace_without_credentials_is_its_own_identity(parts):
    once = without_credentials("".join(parts))
    assert without_credentials(once) == once
