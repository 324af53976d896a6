//! The commands of `howdah dfs`, with their help.

use super::{
    MANUAL, acl, copy, create, display, find, list, permissions, remove, reshape, sizes, snapshot,
    text, xattr,
};
use crate::manual::{Command, OldName};

pub(super) const OLD_NAMES: &[OldName] = &[
    OldName { name: "dus", command: "du", flag: "-s", advice: "du -s" },
    OldName { name: "lsr", command: "ls", flag: "-R", advice: "ls -R" },
    OldName { name: "rmr", command: "rm", flag: "-r", advice: "-rm -r" },
];

const PUT_ARGUMENTS: &str =
    "[-f] [-p] [-l] [-d] [-t <thread count>] [-q <thread pool queue size>] <localsrc> ... <dst>";
const GET_ARGUMENTS: &str = "[-f] [-p] [-crc] [-ignoreCrc] [-t <thread count>] [-q <thread pool queue size>] <src> ... <localdst>";

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "appendToFile",
        arguments: "[-n] <localsrc> ... <dst>",
        help: "Add local files, or standard input if the source is -, to the end of <dst>,\n\
               which is created if need be.\n\
               -n  Start a new block.",
        run: copy::append_to_file,
    },
    Command {
        name: "cat",
        arguments: "[-ignoreCrc] <src> ...",
        help: "Write files to standard output.\n\
               -ignoreCrc  Do not verify checksums.",
        run: display::cat,
    },
    Command {
        name: "checksum",
        arguments: "[-v] <src> ...",
        help: "Show the checksum of each file. It depends on the block size unless\n\
               dfs.checksum.combine.mode is COMPOSITE_CRC.\n\
               -v  Show the block size too.",
        run: display::checksum,
    },
    Command {
        name: "chgrp",
        arguments: "[-R] GROUP PATH...",
        help: "Change the group.\n\
               -R  Do the same to everything below.",
        run: permissions::chgrp,
    },
    Command {
        name: "chmod",
        arguments: "[-R] <MODE[,MODE]... | OCTALMODE> PATH...",
        help: "Change the mode, as in 754, 1777 or u+x,go-w. The letters are rwxXt, and no umask applies.\n\
               -R  Do the same to everything below.",
        run: permissions::chmod,
    },
    Command {
        name: "chown",
        arguments: "[-R] [OWNER][:[GROUP]] PATH...",
        help: "Change the owner, the group or both.\n\
               -R  Do the same to everything below.",
        run: permissions::chown,
    },
    Command {
        name: "concat",
        arguments: "<target path> <src path> <src path> ...",
        help: "Move the blocks of the sources to the end of the target. All must be in one directory.",
        run: reshape::concat,
    },
    Command {
        name: "copyFromLocal",
        arguments: PUT_ARGUMENTS,
        help: "The same as -put.",
        run: copy::put,
    },
    Command {
        name: "copyToLocal",
        arguments: GET_ARGUMENTS,
        help: "The same as -get.",
        run: copy::get,
    },
    Command {
        name: "count",
        arguments: "[-q] [-h] [-v] [-t [<storage type>]] [-u] [-x] [-e] [-s] <path> ...",
        help: "Count the directories, files and bytes under each path.\n\
               -q  Show the quotas, and what is left of them, first.\n\
               -u  Show only the quotas.\n\
               -t  With -q or -u, show quotas by storage type instead.\n\
               -h  Write sizes as 1.5 K, 64 M and so on.\n\
               -v  Write a header.\n\
               -x  Leave out what only snapshots keep.\n\
               -s  Show what only snapshots keep.\n\
               -e  Show the erasure coding policy.",
        run: sizes::count,
    },
    Command {
        name: "cp",
        arguments: "[-f] [-p | -p[topax]] [-d] [-t <thread count>] [-q <thread pool queue size>] <src> ... <dst>",
        help: "Copy files and directories. With several sources, <dst> must be a directory.\n\
               -f  Replace files that exist.\n\
               -p  Keep times (t), owner and group (o), mode (p), ACL (a) or extended attributes (x).\n\
               Alone, it means -ptop.\n\
               -d  Write under the final name, not under <dst>._COPYING_ first.\n\
               -t  Copy this many files at once (8). -q is accepted, and has no effect.",
        run: copy::cp,
    },
    Command {
        name: "createSnapshot",
        arguments: "<snapshotDir> [<snapshotName>]",
        help: "Take a snapshot of a directory on which dfsadmin -allowSnapshot has been run.",
        run: snapshot::create,
    },
    Command {
        name: "deleteSnapshot",
        arguments: "<snapshotDir> <snapshotName>",
        help: "Delete a snapshot.",
        run: snapshot::delete,
    },
    Command {
        name: "df",
        arguments: "[-h] [<path> ...]",
        help: "Show the size of the file system, and how much of it is used.\n\
               -h  Write sizes as 1.5 K, 64 M and so on.",
        run: sizes::df,
    },
    Command {
        name: "du",
        arguments: "[-s] [-h] [-v] [-x] <path> ...",
        help: "Show the size of each entry of a directory, and the space that its replicas take.\n\
               -s  Show one total for each path.\n\
               -h  Write sizes as 1.5 K, 64 M and so on.\n\
               -v  Write a header.\n\
               -x  Leave out what only snapshots keep.",
        run: sizes::du,
    },
    Command {
        name: "expunge",
        arguments: "[-immediate] [-fs <path>]",
        help: "Delete what has been in the trash for longer than fs.trash.interval, and make a\n\
               checkpoint of the rest.\n\
               -immediate  Delete everything in the trash.\n\
               -fs  Use the trash of this file system.",
        run: remove::expunge,
    },
    Command {
        name: "find",
        arguments: "<path> ... <expression> ...",
        help: "Go through trees, and print the paths that pass every test.\n\
               -name PATTERN, -iname PATTERN  The name matches; -iname ignores case.\n\
               -print, -print0  Print the path, and a newline or a zero byte.\n\
               -a, -and  Join tests, as writing them one after another does.",
        run: find::find,
    },
    Command {
        name: "get",
        arguments: GET_ARGUMENTS,
        help: "Copy files and directories to the local file system.\n\
               -f  Replace files that exist.\n\
               -p  Keep times, owner, group and mode.\n\
               -crc  Write a .crc file beside each copy.\n\
               -ignoreCrc  Do not verify checksums.\n\
               -t  Copy this many files at once (8). -q is accepted, and has no effect.",
        run: copy::get,
    },
    Command {
        name: "getfacl",
        arguments: "[-R] <path>",
        help: "Show the access control list.\n\
               -R  Do the same to everything below.",
        run: acl::getfacl,
    },
    Command {
        name: "getfattr",
        arguments: "[-R] {-n name | -d} [-e en] <path>",
        help: "Show one extended attribute (-n) or all of them (-d).\n\
               -e  Write values as text, hex or base64.\n\
               -R  Do the same to everything below.",
        run: xattr::getfattr,
    },
    Command {
        name: "getmerge",
        arguments: "[-nl] [-skip-empty-file] <src> <localdst>",
        help: "Join files, and the files in directories, into one local file.\n\
               -nl  Add a newline after each file.\n\
               -skip-empty-file  Add none after an empty file.",
        run: copy::getmerge,
    },
    Command {
        name: "head",
        arguments: "<file>",
        help: "Write the first 1024 bytes of a file.",
        run: display::head,
    },
    Command {
        name: "help",
        arguments: "[cmd ...]",
        help: "Describe these commands, or all of them.",
        run: |shell, names| MANUAL.print_help(shell, names),
    },
    Command {
        name: "ls",
        arguments: "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [-e] [<path> ...]",
        help: "List files and directories, by default the home directory: mode, replication, owner,\n\
               group, size, modification time and path.\n\
               -C  Write only the paths.\n\
               -d  List a directory itself, not its entries.\n\
               -h  Write sizes as 1.5 K, 64 M and so on.\n\
               -q  Write ? for characters that cannot be printed.\n\
               -R  List everything below.\n\
               -t  Sort by time, newest first.\n\
               -S  Sort by size, largest first.\n\
               -r  Reverse the order.\n\
               -u  Use the access time.\n\
               -e  Show the erasure coding policy.",
        run: list::ls,
    },
    Command {
        name: "mkdir",
        arguments: "[-p] <path> ...",
        help: "Make directories.\n\
               -p  Make missing parents, and accept a directory that exists.",
        run: create::mkdir,
    },
    Command {
        name: "moveFromLocal",
        arguments: "[-f] [-p] [-l] [-d] <localsrc> ... <dst>",
        help: "The same as -put, but each source is deleted once it has been copied.",
        run: copy::move_from_local,
    },
    Command {
        name: "moveToLocal",
        arguments: "<src> <localdst>",
        help: "Fails, as it does in Hadoop. Use -get, then -rm.",
        run: copy::move_to_local,
    },
    Command {
        name: "mv",
        arguments: "<src> ... <dst>",
        help: "Rename within one file system. With several sources, <dst> must be a directory.",
        run: copy::mv,
    },
    Command {
        name: "put",
        arguments: PUT_ARGUMENTS,
        help: "Copy local files and directories, or standard input if the source is -.\n\
               -f  Replace files that exist.\n\
               -p  Keep times, owner, group and mode.\n\
               -l  Keep one replica only.\n\
               -d  Write under the final name, not under <dst>._COPYING_ first.\n\
               -t  Copy this many files at once (8). -q is accepted, and has no effect.",
        run: copy::put,
    },
    Command {
        name: "renameSnapshot",
        arguments: "<snapshotDir> <oldName> <newName>",
        help: "Rename a snapshot.",
        run: snapshot::rename,
    },
    Command {
        name: "rm",
        arguments: "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...",
        help: "Delete files, or move them to the trash if fs.trash.interval is set.\n\
               -f  Say nothing about paths that do not exist.\n\
               -r, -R  Delete directories with everything in them.\n\
               -skipTrash  Delete at once.\n\
               -safely  Ask first if there are more files than hadoop.shell.safely.delete.limit.num.files.",
        run: remove::rm,
    },
    Command {
        name: "rmdir",
        arguments: "[--ignore-fail-on-non-empty] <dir> ...",
        help: "Delete empty directories.",
        run: remove::rmdir,
    },
    Command {
        name: "setfacl",
        arguments: "[-R] [{-b|-k} {-m|-x <acl_spec>} <path>]|[--set <acl_spec> <path>]",
        help: "Change the access control list. <acl_spec> is a list such as user:ann:rw-,default:group::r-x.\n\
               -m  Add or change entries.\n\
               -x  Remove entries, named without their permissions.\n\
               --set  Replace the list.\n\
               -b  Remove all but the entries for the owner, the group and others.\n\
               -k  Remove the default entries.\n\
               -R  Do the same to everything below.",
        run: acl::setfacl,
    },
    Command {
        name: "setfattr",
        arguments: "{-n name [-v value] | -x name} <path>",
        help: "Set an extended attribute (-n) or remove one (-x). A value is text, or hex after 0x,\n\
               or base64 after 0s.",
        run: xattr::setfattr,
    },
    Command {
        name: "setrep",
        arguments: "[-R] [-w] <rep> <path> ...",
        help: "Set the replication of files, and of all the files below directories.\n\
               -w  Wait until every block has that many replicas.",
        run: reshape::setrep,
    },
    Command {
        name: "stat",
        arguments: "[format] <path> ...",
        help: "Print metadata in a format, by default %y.\n\
               %n name, %F type, %b size, %o block size, %r replication, %u owner, %g group,\n\
               %a and %A mode in octal and in letters, %y and %x modification and access time in UTC,\n\
               %Y and %X the same in milliseconds since 1970.",
        run: list::stat,
    },
    Command {
        name: "tail",
        arguments: "[-f] [-s <sleep interval>] <file>",
        help: "Write the last 1024 bytes of a file.\n\
               -f  Go on writing what is added to it.\n\
               -s  Look for more every so many milliseconds (5000).",
        run: display::tail,
    },
    Command {
        name: "test",
        arguments: "-[defswrz] <path>",
        help: "Exit with 0 if the path exists (-e), is a directory (-d), is a file (-f), has bytes (-s),\n\
               has none (-z), can be read (-r) or can be written (-w), and with 1 if not.",
        run: list::test,
    },
    Command {
        name: "text",
        arguments: "[-ignoreCrc] <src> ...",
        help: "Write files as text: decompressed, or a line for each record of a SequenceFile or of Avro.\n\
               -ignoreCrc  Do not verify checksums.",
        run: text::text,
    },
    Command {
        name: "touch",
        arguments: "[-a] [-m] [-t TIMESTAMP (yyyyMMdd:HHmmss) ] [-c] <path> ...",
        help: "Set the times of files to now, and create those that are missing.\n\
               -a  Set only the access time.\n\
               -m  Set only the modification time.\n\
               -t  Use this local time.\n\
               -c  Create nothing.",
        run: create::touch,
    },
    Command {
        name: "touchz",
        arguments: "<path> ...",
        help: "Create empty files. A file that has bytes is left alone, with an error.",
        run: create::touchz,
    },
    Command {
        name: "truncate",
        arguments: "[-w] <length> <path> ...",
        help: "Shorten files.\n\
               -w  Wait until the last block has been cut.",
        run: reshape::truncate,
    },
    Command {
        name: "usage",
        arguments: "[cmd ...]",
        help: "Show the arguments of these commands, or of all of them.",
        run: |shell, names| MANUAL.print_usage(shell, names),
    },
];
