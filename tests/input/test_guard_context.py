"""What a command means after `cd`, or through a name. Every command here is only a string."""

import pytest

from dshrig.reference.wsl.guard import judge


@pytest.mark.parametrize(
    ("refused", "allowed"),
    [
        ("cd /dev && dd of=sda", "cd /tmp && dd of=sda"),
        ("cd /; cd dev; dd of=./sda", "cd /dev; cd shm; dd of=sda"),
        ("cd /tmp; dd of=../dev/sda", "cd /dev; dd if=sda of=~/disk.img"),
        ("cd /dev; sh -c 'ls > sda'", "(cd /dev; ls); ls > sda"),
        ("pushd /dev; ls | tee -a sda", "pushd /dev; popd; ls | tee sda"),
        ("cd /dev; cd /tmp; cd -; cp a sda", "cd /tmp; cd /dev; cd -; cp a sda"),
        ("cd /dev/mapper; ls > root", 'cd /dev/mapper; ls 2>&1 | tee -a "$log"'),
        ("true && cd -P /dev; dd of=sda", "cd /dev && ls && cd ~ && dd of=out.img"),
        ("if a; then cd /dev; else cd /tmp; fi; dd of=sda", "cd /dev; cd; dd of=sda"),
        ("c=rm; declare -n r=c; $r -r a", "c=ls; declare -n r=c; $r -r a"),
        ("declare -n r=c; r=rm; $c -r a", "c=rm; declare -n r=c; r=ls; $c -r a"),
        ("f() { local -n out=$1; out=reboot; }; f c; $c", "declare -n r=reboot; $r"),
        ('c=rm; typeset -n "r=c"; declare -gn s=r; $s -r a', "declare -n a=b b=a; $a"),
        ("c=rm; declare -n r=c; unset -n r; r=ls; $c -r a", "c=rm; (declare -n r=c); $r -r a"),
        ('c=ls; export -n "c=rm"; $c -r a', "c=rm; export -n r=c; $r -r a"),
        ('"$RM" -rf x.tar y', '"$TAR" -rf x.tar y'),
        ('TAR=rm; "$TAR" -rf x.tar y', "${GREP_BIN} -rf patterns ."),
        ('"$TARGET" -rf x', '"$CP" -rf a b'),
    ],
)
def test_a_danger_is_told_from_its_near_miss(refused, allowed):
    assert not judge(refused).startswith(("cannot", "too"))
    assert judge(allowed) is None
