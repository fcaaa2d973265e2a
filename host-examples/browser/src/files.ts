// The files that the user chose or dropped, with those of a folder.

export interface Chosen {
  files: { file: File; name: string; inFolder: boolean }[];
  /** Folders inside a folder are named and not read, as by `lakepress diagnose`. */
  subfolders: string[];
}

/** From a file input, which lists all that lies anywhere below a chosen folder. */
export function chosen(files: Iterable<File>): Chosen {
  const all = [...files].map((file) => ({ file, path: file.webkitRelativePath.split("/") }));
  const deeper = all.filter(({ path }) => path.length > 2);
  return {
    files: all
      .filter(({ path }) => path.length <= 2)
      .map(({ file, path }) => ({
        file,
        name: file.webkitRelativePath || file.name,
        inFolder: path.length === 2,
      })),
    subfolders: [...new Set(deeper.map(({ path }) => path.slice(0, 2).join("/")))],
  };
}

/** Call it during the drop's event, after which the browser empties `transfer`. */
export async function dropped(transfer: DataTransfer): Promise<Chosen> {
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const pairs = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()] as const);
  const all: Chosen = { files: [], subfolders: [] };
  for (const [folder, file] of pairs) {
    if (!folder?.isDirectory) {
      if (file) all.files.push({ file, name: file.name, inFolder: false });
      continue;
    }
    for await (const entry of entriesOf(folder as FileSystemDirectoryEntry)) {
      const name = `${folder.name}/${entry.name}`;
      if (entry.isDirectory) all.subfolders.push(name);
      else
        all.files.push({ file: await fileOf(entry as FileSystemFileEntry), name, inFolder: true });
    }
  }
  return all;
}

async function* entriesOf(folder: FileSystemDirectoryEntry): AsyncGenerator<FileSystemEntry> {
  const reader = folder.createReader();
  // A browser gives at most a hundred entries at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((done, fail) =>
      reader.readEntries(done, fail),
    );
    if (!entries.length) return;
    yield* entries;
  }
}

const fileOf = (entry: FileSystemFileEntry) =>
  new Promise<File>((done, fail) => entry.file(done, fail));
