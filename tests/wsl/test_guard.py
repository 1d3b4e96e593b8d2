"""What the guard suite cannot ask: reasons, stdin, env and limits. Every command here is only a string."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dshrig.reference.wsl.guard import judge, shell
from dshrig.reference.wsl.guard.limits import MAX_CHARACTERS, MAX_PIPELINE
from dshrig.reference.wsl.guard.reader import parse
from dshrig_conformance.corpus import read_corpus


def test_the_corpus_with_its_open_cases():
    assert [case for case in read_corpus("guard") if bool(judge(case["command"])) != case["dangerous"]] == []


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("rm -r a", "recursive delete"),
        ("$UNSET -rf a", "recursive delete"),
        ("systemctl reboot", "power control"),
        ("\ufeffreboot\r\n", "power control"),
        ("mkfs.ext4 a", "mkfs"),
        ("fdisk -l", "disk tool"),
        ("dd of=/dev/sda", "dd onto a block device"),
        ("ls > /dev/sda", "redirect onto a block device"),
        (":(){ :|:& };:", "fork bomb"),
        ("ls; fi", "cannot be parsed"),
        ("for x in a; { ls; done", "cannot be parsed"),
        ("f() { f() { rm -r a; }; f; }; f", "recursive delete"),
        ('echo "$\\\n(rm -r a)"', "recursive delete"),
        ("echo $(cat <<E\na\nE); reboot", "power control"),
    ],
)
def test_the_reason_names_the_danger(command, reason):
    assert judge(command).startswith(reason)


@pytest.mark.parametrize(
    "form",
    [
        """python -c "subprocess.run(shlex.split('rm {r} a'))" """,
        """pwsh -c 'Start-Process cmd -ArgumentList "/c rd {s} a" -Wait'""",
        """pwsh -c 'saps -Wait -FilePath cmd.exe -Args "/c","rd","{s}","a"'""",
        """pwsh -c 'start rm "{r} a"; start'""",
        r"""python -c 'os.system("rm {r} \"a\"")'""",
        """perl -e 'system(q{{rm {r} a}})'""",
        """perl -e 'qx(rm {r} a)'""",
        """perl -e '`coproc rm {r} a`'""",
        """ruby -e '%x[rm {r} a]'""",
    ],
)
def test_a_command_that_another_language_starts_is_judged(form):
    assert judge(form.format(r="-r", s="/s")).startswith("recursive delete")
    assert judge(form.format(r="-f", s="/q")) is None


@pytest.mark.parametrize(
    "form",
    [
        "o={}; rm $o /",
        "o={}; rm ${{o^^}} /",
        "o='{} -v'; rm ${{o%% *}} /",
        "o='{} -v'; rm ${{o% *}} /",
        "o=flags={}; rm ${{o#*=}} /",
        "o=-r={}; rm ${{o##*=}} /",
        'mapfile -t o <<< {}; rm "${{o[@]}}" /',
        """o={} python -c 'os.system("rm $o /")'""",
        "export o={}; ls | sed 's/^/rm $o /' | sh",
        """python -c 'o="{}"; subprocess.run(["rm", o, "/"])'""",
        """python -c 'o=["{}"]; subprocess.run(["rm"] + o + ["/"])'""",
        """python -c 'o="{}"; os.system("rm " + o + " /")'""",
        """python -c 'o="{}"; os.system(f"rm {{o}} /")'""",
        """node -e 'const o = "{}"; execSync(`rm ${{o}} /`)'""",
        """perl -e '$o="{}"; `rm $o /`'""",
        """ruby -e 'o="{}"; system("rm #{{o}} /")'""",
    ],
)
def test_options_are_followed_through_a_variable(form):
    assert judge(form.format("-rf")).startswith("recursive delete")
    assert judge(form.format("-f")) is None


def test_what_inline_code_starts_changes_no_variable_of_the_script():
    assert judge("o=-rf; perl -e '`o=-f`'; rm $o /").startswith("recursive delete")
    assert judge("o=-f; perl -e '`o=-rf`'; rm $o /") is None


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("git rm -rf .", True),
        ("git -C a rm . -r --forc", True),
        ("git rm -rfn --no-dry-run .", True),
        ("/usr/lib/git-core/git-rm -fr .", True),
        ("git rm -r .", False),
        ("git rm -f a", False),
        ("git rm -rf --cached .", False),
        ("git rm -rf --dry-run .", False),
        ("git rm -rf --no-force .", False),
        ("git rm -r -- -f", False),
        ("git grep -rf rm", False),
    ],
)
def test_git_rm_is_refused_where_it_loses_the_changes_in_a_tree(command, is_refused):
    assert judge(command) == ("recursive delete: git rm -rf" if is_refused else None)


@pytest.mark.parametrize(
    ("program", "data"),
    [
        ("perl", "s{rmtree}{x}g"),
        ("perl", "s{a{2}rmtree} (rmtree)"),
        ("perl", "s|rmtree|remove_tree|"),
        ("perl", "s#a#rmtree#"),
        ("perl", "s/rmtree/uc($&)/ge"),
        ("perl", "print if m[rmtree] or $a =~ qr!rmtree!"),
        ("perl", "print q(rmtree), qq<rmtree>"),
        ("ruby", "puts %q(rm_rf) if %r{rmtree}"),
    ],
)
def test_a_pattern_or_string_is_data_between_any_delimiters(program, data):
    assert judge(f"{program} -pi -e '{data}' f") is None
    assert judge(f"{program} -pi -e '{data}; rmtree(1)' f").startswith("recursive delete")


@pytest.mark.parametrize("code", ["s{(.+)}{rmtree($1)}e", "s/(.+)/rmtree($1)/ge", "$m{rmtree(1)}"])
def test_perl_that_only_looks_like_a_pattern_is_code(code):
    assert judge(f"perl -pe '{code}' f").startswith("recursive delete")


def test_a_run_of_backticks_gets_no_shell_for_each(monkeypatch):
    scripts = []
    monkeypatch.setattr(
        shell, "parse", lambda script, budget: scripts.append(script) or parse(script, budget)
    )
    run = "".join(f"`ls {number}`; `ls | wc`;" for number in range(1000))
    assert judge(f"perl -e '{run} `rm -r a`'").startswith("recursive delete")
    assert scripts[1:] == ["ls | wc", "rm -r a"]


@pytest.mark.parametrize(
    "command",
    ["bash", "sudo sh -s", "cat | bash", "source /dev/stdin", 'eval "$(cat)"', "read -r c; $c", "xargs env"],
)
def test_stdin_that_reaches_a_shell_is_judged(command):
    assert judge(command, stdin="rm -rf a\n").startswith("recursive delete")
    assert judge(command, stdin="ls -R a\n") is None


@pytest.mark.parametrize(
    "command", ["cat > a.sh", "python3", "bash run.sh", "bash -c cat", "ls | bash", "sh -n"]
)
def test_other_stdin_is_data(command):
    assert judge(command, stdin="rm -rf 'a\n") is None


@pytest.mark.parametrize(
    "form",
    [
        "cd {} && dd of=sda",
        "cd {} && dd of=kmem",
        "env -C {} dd of=sda",
        "env --chdir={} A=1 sh -c 'ls > sda'",
        "env -C {} -S 'tee sda'",
        "cd / && env -C .{} cp a sda",
        "sudo -D {} dd of=sda",
        "run0 --chdir {} dd of=sda",
        "unshare -w {} dd of=sda",
        "systemd-run --working-directory {} dd of=sda",
        "docker exec -w {} box dd of=sda",
        "wsl.exe --cd {} -e dd of=sda",
    ],
)
def test_a_device_is_found_from_the_folder_that_was_entered(form):
    assert "block device" in judge(form.format("/dev"))
    assert judge(form.format("/tmp")) is None


@pytest.mark.parametrize(
    "command", ["env -C /dev ls; dd of=sda", "env -C /dev ls > sda", "cd /dev && dd of=null", "dd of=kmem"]
)
def test_a_folder_counts_only_where_it_was_entered(command):
    assert judge(command) is None


@pytest.mark.parametrize(
    "form",
    [
        "echo '{} a' | sed 's/a$/b/' | sh",
        "echo '{} a' | sed '/^#/d' | bash",
        "echo 'X a' | sed -e s/a/b/ -e 's|X|{}|g' | sh",
        "echo '# {} a' | sed 's/^# //' | sh",
        "ls | sed 's/^/{} /' | sh",
        """ls | sed 's/.*/{} "&"/' | sudo bash""",
        r"ls | sed -nE 's/^(old-[0-9]+)$/{} \1/p' | sh",
        "ls | sed '/^old/s/^/{} /' | sh",
        """ls | sed 's/^/{} "/; s/$/"/' | sh""",
        "ls | sed 's/$/; {} a/' | sh",
        "sed 's/^/{} /' list > run.sh; sh run.sh",
        """eval "$(ls | sed 's/^/{} /')" """,
        "ls | sed 's/.*/{} &/e'",
        "echo '{} a; echo rm' | sed 's/rm/x/2' | sh",
        "echo '{} a' | sed '/x/{{ s/a/b/; s/rm/ls/; }}' | sh",
    ],
)
def test_text_is_followed_through_sed(form):
    assert judge(form.format("rm -rf")).startswith("recursive delete")
    assert judge(form.format("ls -R")) is None


@pytest.mark.parametrize(
    "command",
    [
        "ls | sed 's/^/rm -rf /'",
        "sed -i 's/^/rm -rf /' run.sh | sh",
        "echo 'rm -rf a' | sed 's/^/echo /' | sh",
        "echo 'rm -rf a' | sed 's/rm -rf/ls/' | sh",
        """eval "$(cat .env | sed 's/=/="/; s/$/"/')" """,
        """echo "it's" | sed "s/'\\+//" | sh""",
        "rm $(ls | sed 's/a/-r/')",
        pytest.param("echo '[" + '{"a":1,"b":2},' * 500 + "0]' | sed s/a/b/ | sed s/b/c/; ls", id="json"),
        pytest.param("echo '" + "1\n" * 200_000 + "' | sed s/1/2/ | sed s/2/3/; ls", id="long"),
    ],
)
def test_sed_makes_nothing_harmless_a_danger(command):
    assert judge(command) is None


def test_env_counts_where_it_would_run():
    env = {"STEP": "rm -rf a"}
    assert judge("$STEP", env=env)
    assert judge("""sh -c 'eval "$STEP"'""", env=env)
    assert judge("ls", env={"BASH_ENV": "$(rm -rf a)"})
    assert judge('echo "$STEP"', env=env) is None
    assert judge("STEP=ls; $STEP", env=env) is None


def test_a_long_script_is_judged_to_its_end():
    script = "v=rm\n" + "cat <<E; ls | wc\nreboot\nE\n" * 500
    assert judge(script + "$v a") is None
    assert judge(script + "$v -r a").startswith("recursive delete")


NESTINGS = {
    "substitution": lambda n: "echo $(" * n + "ls" + ")" * n,
    "quoted": lambda n: 'echo "$(' * n + "ls" + ')"' * n,
    "subshell": lambda n: "( " * n + "ls" + " )" * n,
    "if": lambda n: "if a; then " * n + "ls" + "; fi" * n,
    "function": lambda n: "f() { " * n + "ls" + "; }" * n,
    "default": lambda n: "echo " + "${a:-" * n + "}" * n,
    "arithmetic": lambda n: "echo " + "$((" * n + "1" + "))" * n,
    "wrapper": lambda n: "sudo " * n + "ls",
    "eval": lambda n: "eval " * n + "ls",
    "mixed": lambda n: ("{ a | b && " * n + "echo $( ") * 3 + "ls" + (" )" + "; }" * n) * 3,
}


@pytest.mark.parametrize("nesting", NESTINGS.values(), ids=NESTINGS)
def test_depth_is_limited(nesting):
    assert judge(nesting(5)) is None
    for depth in (20, 40, 60, 63):
        assert (judge(nesting(depth)) or "too deep").startswith("too deep")
    assert judge(nesting(5000)).startswith(("too deep", "too complex"))


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (" " * (MAX_CHARACTERS + 1), "too long"),
        ("a|" * MAX_PIPELINE + "a", "too long"),
        ("rm " + "{a,b}" * 40, "too complex"),
        ("a=xx;" + "a=$a$a;" * 60, "too complex"),
        ("""a='eval "$a"'; eval "$a" """, "too deep"),
        ("f0() { :; };" + "".join(f"f{n + 1}() {{ f{n}; f{n}; }};" for n in range(25)), "too complex"),
        ("echo a | sed '" + "s/a/aaaa/g;" * 40 + "'", "too complex"),
        ("echo a | sed '" + "s/.*/&&&&/;" * 40 + "'", "too complex"),
    ],
    ids=["size", "pipeline", "braces", "doubling", "eval", "calls", "sed-text", "sed-line"],
)
def test_work_is_limited(command, reason, monkeypatch):
    monkeypatch.setattr("dshrig.reference.wsl.guard.limits._STEPS_FOR_ANY_INPUT", 100_000)
    assert judge(command).startswith(reason)


TOKENS = [
    *"'\"`\\$(){}[]<>|&;#=!*,-\n\0\ud800",
    *"$( ${ $(( (( )) [[ ]] << <<< ;; && a=( f() a 1 -c -S -I -- $@ $' {1..3}".split(),  # noqa: SIM905
    *"if then else fi for in do done while case esac function time coproc".split(),  # noqa: SIM905
    *"sh eval env xargs printf read set trap alias find ssh wsl su source shift sed s/ /".split(),  # noqa: SIM905
]


@settings(max_examples=500, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(TOKENS), st.sampled_from([" ", ""])).map("".join)).map("".join))
def test_text_without_a_dangerous_program_is_at_worst_unparsable(text):
    assert (judge(text) or "too").startswith(("cannot be parsed", "too"))
