// Prints each class's own and retained bytes, as the heap viewer of Visual Studio Code finds them.
const fs = require("fs");
const parser = require("@vscode/v8-heap-parser");

const graph = parser.decode_bytes(fs.readFileSync(process.argv[2]));
const classes = {};
for (const group of graph.get_class_groups(0, 1000, false)) {
  classes[group.name()] = [group.children_len, Number(group.self_size), Number(group.retained_size)];
}
console.log(JSON.stringify(classes));
