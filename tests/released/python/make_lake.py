import lance
import pyarrow as pa

for name, appends in [("clicks", 30), ("orders", 12), ("users", 1)]:
    for at in range(appends):
        lance.write_dataset(pa.table({"id": [at]}), f"lake/{name}.lance", mode="append")
