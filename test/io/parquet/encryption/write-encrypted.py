"""Writes one table into a folder under several kinds of encryption, for pyarrow.test.ts, and prints the files' names."""

import base64
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as pe


class Unwrapped(pe.KmsClient):
    """Leaves each key readable in its metadata, where the test's `keyFor` finds it."""

    def wrap_key(self, key, master_key):
        return base64.b64encode(key)


def with_column_keys(**options):
    columns = {"one": ["id"], "other": ["name", "items.list.element"]}
    settings = pe.EncryptionConfiguration("footer", column_keys=columns, double_wrapping=False, **options)
    return pe.CryptoFactory(lambda _: Unwrapped()).file_encryption_properties(pe.KmsConnectionConfig(), settings)


folder, key, count = sys.argv[1], bytes.fromhex(sys.argv[2]), int(sys.argv[3])
table = pa.table(
    {
        "id": pa.array(range(count), pa.int32()),
        "name": [None if row % 9 == 0 else f"name {row % 50}" for row in range(count)],
        "items": pa.array([[row] * (row % 3) for row in range(count)], pa.list_(pa.int32())),
        "half": [row / 2 for row in range(count)],
    }
)
files = {
    "one-key": (pe.create_encryption_properties(key, aad_prefix=b"table", store_aad_prefix=False), "1.0"),
    "column-keys": (with_column_keys(data_key_length_bits=256), "2.0"),
    "plain-footer": (with_column_keys(plaintext_footer=True, data_key_length_bits=192), "1.0"),
    "ctr": (with_column_keys(encryption_algorithm="AES_GCM_CTR_V1"), "2.0"),
}
for name, (encryption, version) in files.items():
    pq.write_table(
        table,
        f"{folder}/{name}.parquet",
        encryption_properties=encryption,
        data_page_version=version,
        row_group_size=count // 3,
        data_page_size=1,
        write_batch_size=100,
        write_page_index=True,
        write_page_checksum=True,
    )
print(json.dumps(list(files)))
