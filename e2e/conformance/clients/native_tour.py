"""Uses HDFS through the `hdfs-native` crate, by its own Python binding, in the directory given."""

import random
import sys

from hdfs_native import Client, WriteOptions  # type: ignore[import-not-found]

BLOCK = 1 << 20
DATA = random.Random(1).randbytes(2 * BLOCK + 12345)

client, directory = Client(sys.argv[1]), sys.argv[2]
first, second = f"{directory}/first", f"{directory}/second"
with client.create(first, WriteOptions(block_size=BLOCK)) as file:
    file.write(DATA[:-1000])
with client.append(first) as file:
    file.write(DATA[-1000:])
client.rename(first, second, False)
client.set_permission(second, 0o600)
client.set_times(second, 1000, 2000)

listing = [(status.path, status.length, status.permission, status.modification_time) for status in client.list_status(directory, True)]
assert listing == [(second, len(DATA), 0o600, 1000)], listing
assert client.get_content_summary(directory).length == len(DATA)
with client.read(second) as file:
    assert file.read_range(BLOCK - 7, 20) == DATA[BLOCK - 7 : BLOCK + 13]
    sys.stdout.buffer.write(file.read())
