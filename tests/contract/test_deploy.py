"""scripts/deploy with stand-ins for aws, sam and cargo. The API that it then calls is the built function."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import loopback
from stack import Stack, client
from template import ROOT, STACK

# It hands its arguments to the test, which answers for it.
STAND_IN = """#!{python} -S
import json, os, socket, sys
body = json.dumps([os.path.basename(sys.argv[0]), *sys.argv[1:]]).encode()
with socket.create_connection(("127.0.0.1", {port})) as test:
    test.sendall(b"POST / HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n" % len(body) + body)
    head, _, text = test.makefile().read().partition("\\n\\n")
sys.exit(print(text) if " 200 " in head else text)
"""
PATH = f"/watchbell/{STACK}"


def after(command, option):
    return command[command.index(option) + 1]


class Account:
    """A copy of the scripts whose PATH has no real aws, sam or cargo, and the account that they act on."""

    def __init__(self, stack, folder):
        self.stack, self.folder, self.commands, self.failing, self.parameters = stack, folder, [], {}, None
        self.region, self.quota, self.status = "eu-west-1", 10, "CREATE_COMPLETE"
        self.url = stack.enter_context(loopback.serve(stack.gateway)).origin + "/api"
        port = stack.enter_context(loopback.serve(self.answer)).server_port
        for part in ["scripts", "infra"]:
            shutil.copytree(ROOT / part, folder / part)
        shutil.copy(ROOT / "template.yaml", folder)
        for part in ["bin", "target/venv-aws"]:
            (folder / part).mkdir(parents=True)
        shutil.copy(ROOT / "scripts/requirements.txt", folder / "target/venv-aws")
        for tool in ["bash", "cmp", "dirname"]:
            (folder / "bin" / tool).symlink_to(shutil.which(tool))
        (folder / "bin/python3").symlink_to(os.path.realpath(sys.executable))
        for tool in ["aws", "cargo", "cc", "sam"]:
            (folder / "bin" / tool).write_text(STAND_IN.format(python=folder / "bin/python3", port=port))
            (folder / "bin" / tool).chmod(0o755)

    def answer(self, _, body):
        command = json.loads(body)
        self.commands.append(command)
        try:
            for start, message in self.failing.items():
                if " ".join(command).startswith(start):
                    raise LookupError(message)
            return 200, {}, self.act(command).encode()
        except (LookupError, client("ssm").exceptions.ClientError) as error:
            return 400, {}, str(error).encode()

    def act(self, command):
        match command[:3]:
            case ["aws", "configure", "get"]:
                return self.region
            case ["aws", "sts", "get-caller-identity"]:
                return json.dumps({"Account": "123456789012"})
            case ["aws", "lambda", "get-account-settings"]:
                return json.dumps({"AccountLimit": {"ConcurrentExecutions": self.quota}})
            case ["aws", "cloudformation", "describe-stacks"] if self.parameters:
                parameters = [{"ParameterKey": key, "ParameterValue": value} for key, value in self.parameters.items()]
                outputs = [{"OutputKey": "Url", "OutputValue": self.url}]
                return json.dumps(
                    {"Stacks": [{"StackStatus": self.status, "Parameters": parameters, "Outputs": outputs}]}
                )
            case ["aws", "cloudformation", "describe-stacks"]:
                raise LookupError(f"An error occurred (ValidationError): Stack with id {STACK} does not exist")
            case ["aws", "ssm", "get-parameter"]:
                wanted = {"Name": after(command, "--name"), "WithDecryption": "--with-decryption" in command}
                return json.dumps(client("ssm").get_parameter(**wanted), default=str)
            case ["aws", "ssm", "put-parameter"]:
                file = Path(after(command, "--value").removeprefix("file://"))
                assert file.stat().st_mode & 0o077 == 0
                kind = {"Type": after(command, "--type"), "Overwrite": "--overwrite" in command}
                return json.dumps(
                    client("ssm").put_parameter(Name=after(command, "--name"), Value=file.read_text(), **kind)
                )
            case ["sam", "deploy", _]:
                self.parameters = (self.parameters or {}) | dict(re.findall(r'(\w+)="(.*?)"', " ".join(command)))
                # Anyone may call a new API, which then keeps the parameters that it found.
                self.stack.request("GET", "/admin/accounts", {"Authorization": "Bearer early"})
                return ""
            case ["cargo", "lambda", "build"] | ["sam", "validate", _]:
                return ""
        raise LookupError(f"{command} was not expected")

    def start(self, *arguments, stdin=subprocess.PIPE):
        command = [self.folder / "scripts/deploy", "--stack", STACK, *arguments]
        streams = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            command, env={"PATH": self.folder / "bin"}, text=True, start_new_session=True, **streams
        )

    def deploy(self, *arguments, succeeds=True, typed=""):
        self.commands.clear()
        process = self.start(*arguments)
        output, _ = process.communicate(typed, timeout=60)
        assert (process.returncode == 0) == succeeds and "Traceback" not in output, output
        return output

    def ran(self, *start):
        return [command for command in self.commands if command[: len(start)] == list(start)]


def stored():
    found = client("ssm").get_parameters_by_path(Path=PATH, WithDecryption=True)["Parameters"]
    assert all(entry["Type"] == "SecureString" for entry in found)
    return {entry["Name"].removeprefix(f"{PATH}/"): entry["Value"] for entry in found}


def shown(output):
    return dict(re.findall(r"^WATCHBELL_(\w+)=(.+)$", output, re.MULTILINE))


@pytest.fixture
def account(tmp_path):
    with Stack() as stack:
        yield Account(stack, tmp_path)


def test_the_first_deploy_shows_a_working_key_once_and_the_next_keeps_everything(account):
    output = account.deploy()
    first, stack = shown(output), account.stack
    assert (first["URL"], stored()) == (account.url, {"WATCHBELL_ADMIN_TOKEN": first["ADMIN_TOKEN"]})
    stack.headers = {"x-api-key": first["API_KEY"], "Authorization": f"Bearer {first['ADMIN_TOKEN']}"}
    assert stack.call("GET", "/v1/monitors")["monitors"] == []
    for secret in [first["API_KEY"], first["ADMIN_TOKEN"]]:
        assert output.count(secret) == 1 and secret not in json.dumps(account.commands)
    [build], [deploy] = account.ran("cargo"), account.ran("sam", "deploy")
    built = {f"target/lambda/{argument}" for argument in build if argument.startswith("watchbell-")}
    assert built == {function["CodeUri"] for function in stack.template.functions().values()}
    assert {"--release", "--x86-64"} <= set(build) and after(deploy, "--region") == "eu-west-1"

    again = account.deploy()
    assert shown(again) == {"URL": account.url} and first["ADMIN_TOKEN"] not in again
    assert stored() == {"WATCHBELL_ADMIN_TOKEN": first["ADMIN_TOKEN"]}
    [owner] = stack.call("GET", "/admin/accounts")["accounts"]
    assert len(stack.call("GET", f"/admin/accounts/{owner['id']}/keys")["keys"]) == 1


def test_arm64_reaches_the_build_and_the_template_and_is_kept(account):
    for arguments in [["Architecture=arm64", "AlarmEmail=a@example.com"], []]:
        account.deploy(*arguments)
        assert "--arm64" in account.ran("cargo")[0]
        assert account.parameters == {"Architecture": "arm64", "AlarmEmail": "a@example.com"}


@pytest.mark.parametrize("step", ["cargo", "sam deploy"])
def test_a_failed_deploy_shows_nothing_and_can_be_run_again(account, step):
    account.failing = {step: "it broke"}
    assert shown(account.deploy(succeeds=False)) == {} and account.parameters is None
    account.failing = {}
    assert set(shown(account.deploy())) == {"URL", "API_KEY", "ADMIN_TOKEN"}


def test_a_token_that_cannot_be_read_is_not_replaced(account):
    account.failing = {"aws ssm get-parameter": "AccessDeniedException"}
    assert "AccessDeniedException" in account.deploy(succeeds=False)
    assert stored() == {} and account.parameters is None


def test_what_is_missing_is_named_before_anything_is_built(account):
    def refusal(*arguments):
        output = account.deploy(*arguments, succeeds=False)
        assert account.ran("cargo") == account.ran("sam") == []
        return output

    assert "x86_64 or arm64" in refusal("Architecture=arm")
    assert "one of Architecture, AlarmEmail" in refusal("AlarmMail=a@example.com")
    account.parameters, account.status = {"Architecture": "x86_64"}, "ROLLBACK_COMPLETE"
    assert "delete-stack" in refusal()
    account.failing = {"aws sts": "Unable to locate credentials"}
    assert "Unable to locate credentials" in refusal()
    account.region = ""
    assert "pass --region" in refusal()
    for tool in ["aws", "cargo"]:
        (account.folder / "bin" / tool).unlink()
    assert "install the AWS CLI and Rust" in refusal()


def test_a_small_quota_is_pointed_out(account):
    account.quota = 5
    assert "quota here is 5" in account.deploy()


def test_a_terminal_is_offered_credentials_which_stay_off_it(account):
    keyboard, terminal = pty.openpty()
    with account.start(stdin=terminal) as process:
        output = ""
        while character := process.stdout.read(1):
            output += character
            if output.endswith("): "):
                os.write(keyboard, b"ghp_secret\n" if "GITHUB" in output.splitlines()[-1] else b"\n")
    assert process.returncode == 0 and "60 calls an hour" in output
    assert stored() == {"WATCHBELL_GITHUB_TOKEN": "ghp_secret", "WATCHBELL_ADMIN_TOKEN": shown(output)["ADMIN_TOKEN"]}
    assert "ghp_secret" not in output + json.dumps(account.commands)
    os.set_blocking(keyboard, False)
    with pytest.raises(BlockingIOError):
        os.read(keyboard, 100)


def test_every_documented_credential_can_be_replaced_without_a_deploy(account):
    documented = re.findall(r"`(WATCHBELL_\w+)`(?=.*\|$)", (ROOT / "docs/sources.md").read_text(), re.MULTILINE)
    for value in ["old", "new"]:
        account.deploy("--credentials", typed=f"{value}\n" * 20)
    assert stored() == dict.fromkeys(documented, "new") and account.ran("cargo") == []
