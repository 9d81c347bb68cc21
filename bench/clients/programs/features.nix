# Thunks, strings with many parts, sorting, JSON and errors that are caught.
with builtins;
let
  mod = a: b: a - a / b * b;
  tree = depth: if depth == 0 then 1 else { left = tree (depth - 1); right = tree (depth - 1); };
  leaves = node: if isInt node then node else leaves node.left + leaves node.right;
  names = genList (i: "n${toString (mod (i * 7919) 3001)}") 3000;
in
toJSON {
  leaves = leaves (fromJSON (toJSON (tree 12)));
  hash = hashString "sha256" (concatStringsSep "," (sort lessThan names));
  caught = length (filter (name: !(tryEval (if match "n1.*" name == null then name else throw name)).success) names);
  closure = length (genericClosure { startSet = [ { key = 1; } ]; operator = item: [ { key = mod (item.key * 3) 2003; } ]; });
}
