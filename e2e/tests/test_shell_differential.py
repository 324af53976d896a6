"""The same commands give the same output and status through Hadoop's shell on Hadoop's HDFS, and through Howdah's.

Howdah's shell runs twice: on Howdah, and on Hadoop's HDFS, which tells a fault of the client from one of the server.
In the scripts, $D is a fresh HDFS directory, $H a fresh name in the user's home and $L a local directory with the
files of `local_files`; $FS is the file system's URI and $T a tab.
A line may begin with `root` (as the superuser), then `dfsadmin` or `fsck`; else it is for `dfs`.
"""

import bz2
import difflib
import gzip
import hashlib
import json
import random
import re
import shlex
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from harness import stock
from harness.processes import Result

pytestmark = pytest.mark.full

SCRIPTS = {
    "listing": r"""
        -mkdir $D/a $D/b
        -mkdir $D/a $D/x/y
        -mkdir -p $D/a $D/x/y
        -put $L/small $L/big $L/empty $D/a
        -mkdir $D/a/small
        -mkdir -p $D/a/small/below
        -touch -t 20200102:030405 $D/a/big
        -touch -m -t 20210102:030405 $D/a/empty
        -touch -a -t 20190102:030405 $D/a/small
        -touch -t yesterday $D/a/small
        -touch -c $D/a/absent
        -touch $D/absent/file
        -touchz $D/b/z "$D/b/a name" $D/b/象 $D/b/tab$T
        -touchz $D/a/small $D/b $D/absent/file
        -ls $D $D/a $D/b/z $D/absent
        -ls -R $D
        -lsr $D/x
        -ls -d $D $D/a/
        -ls -C -r $D/b
        -ls -q $D/b
        -ls -h -S $D/a
        -ls -t $D/a
        -ls -u -t -r $D/a
        -ls -e $D/a
        -ls $FS$D/a/small hdfs://$D/x
        -ls $D/a/small/below
        -ls -z
        -stat "%n %F %b %o %r %u %g %a %A %% %z" $D/a/big $D/b
        -stat "%y %Y %x %X" $D/a/big
        -stat $D/a/big
        -stat %n
        -test -e $D/a
        -test -e $D/absent
        -test -d $D/a/small
        -test -f $D/a/small
        -test -s $D/a/empty
        -test -z $D/a/empty
        -test -r $D/a/small
        -test -w /user
        -test -e -d $D
        -test $D
        -find $D
        -find $D -name "sm*"
        -find $D/a -iname "B?G" -a -print0
        -find $D -size 1
        -du $D $D/a
        -du -s -h -v $D/a $D/b
        -dus $D
        -count $D $D/a/big
        -count -q -h -v $D
        -count -u -v -t $D
        -count -e -s -v $D $D/a/big
        -nonsense
        ls
        -usage ls mv
    """,
    "patterns": r"""
        -mkdir -p $D/a/x $D/b/x $D/c $H/d
        -touchz $D/a/1.txt $D/a/2.txt $D/a/x/3.log $D/b/x/4.txt $D/c/\\* $H/d/f
        -ls -C $D/*/*.txt
        -ls -d $D/?/x
        -ls -C $D/{a,b/x}/*
        -ls -C $D/[ab]/x/[^3]* $D/[!ab]
        -ls -C $D/c/\\*
        -ls $D/*.none $D/{p,q}
        -ls -C $D/a/1.txt/*
        -ls -C $D/a/../b/./x/
        -ls -C $H ./$H/d/* ../hadoop/$H/d
        -put $L/small $D/a:b
        -ls ""
        -ls nosuch://host/a
        -cp $D/a/1.txt $D/?
        -rm $D/*/*.txt $D/*.none
        -rm -f $D/*.none $D/none
        -ls -R $D
    """,
    "copying": r"""
        -put $L/tree $D
        -put $L/tree $D
        -put -f -t 4 $L/tree $D
        -put $L/small $D/file
        -put $L/big $D/file
        -copyFromLocal -f -d $L/big $D/file
        -put $L/small $L/big $D/file
        -put $L/small $L/big $D/absent
        -put $L/small $D/absent/file
        -put $L/small $D/absent/
        -put $L/absent $L/small $D/tree
        -put $L/tree $D/file
        -put - $D/piped
        -put - $D/piped
        -put
        -cat $D/piped $D/tree $D/tree/small $D/absent
        -cat -ignoreCrc $D/file
        -head $D/file
        -tail $D/file
        -tail $D/piped
        -head $D
        -checksum $D/file $D/piped $D/tree/sub/empty $D
        -checksum -v $D/file file://$L/small
        -D dfs.checksum.combine.mode=COMPOSITE_CRC -checksum $D/file $D/piped $D/tree/sub/empty
        -D dfs.checksum.type=CRC32 -D dfs.bytes-per-checksum=1024 -put $L/big $D/crc32
        -checksum $D/crc32
        -cp $D/file $D/copy
        -cp $D/file $D/copy
        -cp $D/tree $D/tree
        -cp $D/tree $D
        -cp $D/tree $D/tree2
        -touch -t 20200102:030405 $D/piped
        -chmod 600 $D/piped
        -cp -ptp $D/piped $D/kept
        -cp file://$L/small $D/piped $D/tree2/sub
        -mv $D/copy $D/moved
        -mv $D/moved $D/file
        -mv $D/moved $D/kept $D/tree2
        -mv $D/absent $D/tree
        -mv $D/file $D/absent/file
        -mv $D/tree $D/tree/sub
        -mv $D/file file://$L/away
        -mv $D/file
        -get $D/tree $L/got
        -get $D/file $L/small
        -copyToLocal -f -crc $D/file $L/got/file
        -get $D/file $L/absent/file
        -cat file://$L/got/file file://$L/got/sub/inner
        -cat file://$L/got/.file.crc
        -getmerge -nl $D/tree $D/piped $L/merged
        -cat file://$L/merged
        -getmerge -nl -skip-empty-file $D/tree/sub $L/merged
        -cat file://$L/merged
        -getmerge $D/absent $L/merged
        -getmerge $D/tree $L
        -moveFromLocal $L/tree $L/empty $D/tree2
        -test -e file://$L/tree
        -moveToLocal $D/file $L
        -ls -R $D
    """,
    "reshaping": r"""
        -appendToFile $L/small $D/log
        -appendToFile $L/small $L/big $D/log
        -appendToFile - $D/log
        -appendToFile -n $L/small $D/log
        -appendToFile $L/empty $D/log
        -appendToFile $L/small
        -cat $D/log
        -checksum $D/log
        -put $L/big $D/a
        -put $L/small $D/b
        -put $L/big $D/c
        -concat $D/a $D/b
        -concat $D/a $D/b $D/absent
        -concat $D/a $D/b $D/c
        -cat $D/a
        -truncate 1048576 $D/a
        -truncate -w 1000 $D/a
        -truncate 2000 $D/a
        -truncate few $D/a
        -truncate 0 $D
        -appendToFile $L/small $D/a
        -cat $D/a
        -setrep 2 $D
        -setrep 0 $D/a
        -setrep many $D/a
        -put $L/text.gz $L/text.bz2 $D
        -cp $D/text.gz $D/unnamed
        -text $D/text.gz $D/text.bz2 $D/unnamed $D/a
        -put $L/records $D
        -text $D/records/*
        -ls $D
    """,
    "removing": r"""
        -mkdir -p $D/full/sub $D/empty $D/old
        -touchz $D/f $D/g $D/h
        -rm $D/full $D/f $D/absent
        -rmdir $D/full $D/g $D/empty
        -rmdir --ignore-fail-on-non-empty $D/full
        -rmr $D/old
        -D hadoop.shell.safely.delete.limit.num.files=1 -rm -r -safely $D/full/sub
        -D fs.trash.interval=60 -rm -r $D/g $D/full
        -D fs.trash.interval=60 -rm -skipTrash $D/h
        -ls -R .Trash/Current$D
        -D fs.trash.interval=60 -rm .Trash/Current$D/g
        -D fs.trash.interval=60 -rm -r /user/hadoop
        -D fs.trash.interval=60 -expunge
        -test -e .Trash/Current
        -count .Trash
        -D fs.trash.interval=60 -expunge -immediate
        -count .Trash
        -rm
        -ls $D
    """,
    "permissions": r"""
        -mkdir -p $D/d/e
        -touchz $D/f $D/d/g
        -chmod 1750 $D/d
        -chmod -R go-rx,u+X $D/d/e $D/f
        -chmod +t,o=r $D/d/e
        -chmod 99 $D/f
        -D fs.permissions.umask-mode=077 -mkdir $D/private
        -chown other $D/f
        -chown : $D/f
        -chown a!b $D/f
        -chgrp a:b $D/f
        root -chown -R other:staff $D/d
        root -chgrp wheel $D/f
        -ls $D/d
        -cat $D/d/g
        -chmod 777 $D/d
        -rm -r $D/d
        -mkdir /user/nobody
        root -ls -R $D
        -setfacl -m user:ann:rwx,group:staff:r-x $D/f
        -chmod g-w $D/f
        -getfacl $D/f
        -setfacl -m default:user:ann:rw- $D/f
        -setfacl -R -m default:user:ann:rw-,user:bob:r-- $D/private
        -touchz $D/private/child
        -getfacl -R $D/private
        -cp -pa $D/f $D/copy
        -ls $D
        -setfacl -x user:ann $D/f
        -setfacl -k $D/private
        -getfacl $D/[fp]*
        -setfacl --set user::rw-,group::---,other::---,user:ann:r-- $D/f
        -getfacl $D/f
        -setfacl -b $D/f
        -getfacl $D/f
        root -getfacl $D/d
        -setfacl -m user:ann $D/f
        -setfacl -m who::rwx $D/f
        -setfacl -b -k $D/f
        -setfacl $D/f
        -getfacl
        -setfattr -n user.a -v text $D/f
        -getfattr -d $D/f
        -cp -px $D/f $D/attributed
        -getfattr -d -e base64 $D/attributed
        -setfattr -n user.b -v 0x00ff $D/f
        -setfattr -n user.c $D/f
        -getfattr -n user.b -e hex $D/f
        -getfattr -n user.c $D/f
        -setfattr -x user.a $D/f
        -setfattr -x user.a $D/f
        -getfattr -n user.a $D/f
        -setfattr -n bare $D/f
        -setfattr -n trusted.a $D/f
        -getfattr $D/f
        -getfattr -d -e rot13 $D/f
    """,
    "administration": r"""
        -mkdir $D/s $D/q
        -put $L/big $D/s
        -createSnapshot $D/s one
        dfsadmin -allowSnapshot $D/s
        root dfsadmin -allowSnapshot $D/s
        -createSnapshot $D/s one
        -createSnapshot $D/s one
        -createSnapshot $D/s/big one
        -rm $D/s/big
        -renameSnapshot $D/s one two
        -ls -R $D/s/.snapshot
        -checksum $D/s/.snapshot/*/big
        -rm $D/s/.snapshot/two/big
        -count -s $D/s
        -du -s -x $D/s
        -rm -r $D/s
        root dfsadmin -disallowSnapshot $D/s
        -deleteSnapshot $D/s one
        -deleteSnapshot $D/s two
        -deleteSnapshot $D/s
        root dfsadmin -disallowSnapshot $D/s
        root dfsadmin -setQuota 3 $D/q $D/absent
        root dfsadmin -setSpaceQuota 2m $D/q
        -put $L/big $D/q
        -touchz $D/q/a $D/q/b $D/q/c
        -count -q $D/q
        root dfsadmin -setSpaceQuota 1x2 $D/q
        root dfsadmin -clrQuota $D/q
        root dfsadmin -clrSpaceQuota $D/q
        -count -u -h $D/q
        root dfsadmin -safemode get
        dfsadmin -safemode enter
        root dfsadmin -safemode enter
        root dfsadmin -saveNamespace
        root dfsadmin -safemode leave
        root dfsadmin -safemode wait
        root dfsadmin -nonsense
        -put $L/big $L/small $D/s
        root fsck $D
        root fsck $D/s -files -blocks
        root fsck $D -list-corruptfileblocks
    """,
}

GENERIC_OPTIONS = ["-D", "dfs.replication=1", "-D", "dfs.blocksize=1048576"]
STOCK_TOOLS = {"dfs": stock.FS_SHELL, "dfsadmin": stock.DFS_ADMIN, "fsck": stock.FSCK}

# Java's logs and stack traces, and what depends on the clock or on the cluster.
# Dates before 2022 come from the scripts, and are compared.
VARYING = [
    (r"(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d+ (WARN|ERROR) .*\n((\tat |\t\.\.\. |Caused by|org\.apache|java\.|\n).*\n?)*", ""),
    (r"(?m)(^\tat .*\n)+\n?", ""),
    (r"(?m)^-put: (java.net.URISyntaxException:|Pathname) .*a:b.*", "A COLON IS REFUSED"),
    # Hadoop says one thing twice, and has named the operation only since 3.4.
    (r"( Path: \S+)\1", r"\1"),
    (r"(Superuser privilege is required) for operation \w+", r"\1"),
    (r"20(2[2-9]|[3-9]\d)-\d\d-\d\d \d\d:\d\d", "DATE"),
    (r"(?m)^(Moved: |Connecting to namenode via|FSCK (started|ended)| Number of | Default replication| Blocks queued).*\n", ""),
    (r"(?s)\nErasure Coded Block Groups:.*?\n(?=\n\nThe filesystem)", ""),
    (r"\S+:blk_\d+_\d+", "BLOCK"),
]


@dataclass
class Side:
    """A shell on a cluster. `run` takes whether to be the superuser, the tool and its arguments."""

    letter: str
    run: Callable[[bool, str, list[str]], Result]

    def transcript(self, name: str, local_root: Path) -> list[str]:
        home = f"{self.letter}-{name}"
        uri = self.run(False, "dfs", ["-df"]).out.splitlines()[1].split()[0]
        places = {"$L": str(local_files(local_root / self.letter)), "$D": f"/tmp/{home}", "$H": home, "$FS": uri}
        for words in (["-mkdir", "-p", places["$D"]], ["-chown", "hadoop:supergroup", places["$D"], "/user/hadoop"]):
            self.run(True, "dfs", words).checked()
        lines = []
        for line in SCRIPTS[name].strip().splitlines():
            words = [re.sub(r"\$(FS|[DHL])", lambda found: places[found[0]], word.replace("$T", "\t")) for word in shlex.split(line)]
            root = words[0] == "root" and bool(words.pop(0))
            tool = words.pop(0) if words[0] in STOCK_TOOLS else "dfs"
            text = describe(self.run(root, tool, GENERIC_OPTIONS + words))
            for placeholder, value in places.items():
                text = text.replace(value, placeholder)
            for pattern, replacement in VARYING:
                text = re.sub(pattern, replacement, text)
            lines += [f"$ {line.strip()}", *text.splitlines()]
        return lines


def describe(result: Result) -> str:
    out = result.stdout.decode(errors="backslashreplace") if len(result.stdout) < 20_000 else hashlib.sha256(result.stdout).hexdigest()
    # The help that follows a complaint about the command line is in Howdah's own words.
    err = re.sub(r"(?ms)^Usage: .*", "", result.err)
    return f"{out}\n-- status {result.status}\n{err}"


def local_files(directory: Path) -> Path:
    text = b"".join(b"line %d\n" % number for number in range(100))
    files = {
        "empty": b"",
        "small": text,
        "big": random.Random(1).randbytes(2_500_123).hex().encode()[:2_500_123],
        "text.gz": gzip.compress(text, mtime=0),
        "text.bz2": bz2.compress(text),
        "records/text": sequence_file("Text", b"\x03key", "LongWritable", struct.pack(">q", -5)),
        "records/bytes": sequence_file("NullWritable", b"", "BytesWritable", struct.pack(">i", 2) + b"\x00\xfe"),
        "records/avro": avro_file(),
        "tree/one": b"one",
        "tree/sub/empty": b"",
        "tree/sub/inner": b"inner\n",
    }
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return directory


def sequence_file(key_class: str, key: bytes, value_class: str, value: bytes) -> bytes:
    classes = [f"org.apache.hadoop.io.{name}".encode() for name in (key_class, value_class)]
    header = b"SEQ\x06" + b"".join(bytes([len(name)]) + name for name in classes) + bytes(2 + 4 + 16)
    return header + 2 * (struct.pack(">ii", len(key + value), len(key)) + key + value)


def avro_file() -> bytes:
    def sized(data: bytes) -> bytes:
        return bytes([len(data) << 1 & 0x7F | 0x80, len(data) >> 6]) + data

    fields = [
        ("string", sized('é "\t\x1f'.encode())),
        ("bytes", sized(b"\x00\xfe")),
        ("double", struct.pack("<d", 1e21)),
        ("float", struct.pack("<f", 0.1)),
        (["null", "long"], b"\x02\x05"),
        ({"type": "array", "items": "boolean"}, b"\x04\x01\x00\x00"),
        ({"type": "map", "values": "null"}, b"\x02" + sized(b"key") + b"\x00"),
        (["null", {"type": "enum", "name": "Suit", "symbols": ["A", "B"]}], b"\x02\x02"),
    ]
    declared = [{"name": f"f{number}", "type": kind} for number, (kind, _) in enumerate(fields)]
    schema = json.dumps({"type": "record", "name": "example.Row", "fields": declared}).encode()
    header = b"Obj\x01\x04" + b"".join(map(sized, [b"avro.schema", schema, b"avro.codec", b"deflate"])) + bytes(1 + 16)
    return header + b"\x04" + sized(zlib.compress(2 * b"".join(value for _, value in fields), wbits=-15)) + bytes(16)


def howdah_side(letter, user, superuser):
    return Side(letter, lambda root, tool, args: (superuser if root else user)(tool, *args, stdin=b"piped\n", check=False))


@pytest.fixture(scope="module")
def expected(real_hdfs, tmp_path_factory):
    """The stock shell's transcript of a script, which is made once."""
    with stock.StockClient(real_hdfs.env_of("hadoop")) as user, stock.StockClient(real_hdfs.env) as superuser:
        superuser.dfs("-mkdir", "-p", "/user/hadoop")

        def run(root, tool, args):
            return (superuser if root else user).tool(STOCK_TOOLS[tool], *args, stdin=b"piped\n", check=False)

        yield cache(lambda name: Side("s", run).transcript(name, tmp_path_factory.mktemp(name)))


def assert_same(wanted, got):
    if wanted != got:
        pytest.fail("\n".join(difflib.unified_diff(wanted, got, "hadoop", "howdah", lineterm="")), pytrace=False)


@pytest.mark.parametrize("name", SCRIPTS)
def test_howdah_answers_as_hadoop_does(name, expected, local_cluster, tmp_path):
    side = howdah_side("h", local_cluster.user, local_cluster.superuser)
    assert_same(expected(name), side.transcript(name, tmp_path))


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_shell_works_on_hadoops_hdfs(name, expected, howdah, real_hdfs, tmp_path):
    side = howdah_side("c", howdah.with_env(real_hdfs.env_of("hadoop")), howdah.with_env(real_hdfs.env))
    assert_same(expected(name), side.transcript(name, tmp_path))
