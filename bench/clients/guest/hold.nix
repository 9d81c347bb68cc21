# Keeps so many MiB in lists of 4 KiB, beside five times as much garbage.
{ mib }:
with builtins;
let
  block = genList (n: n) 250;
  garbage = n: length (concatLists (genList (_: block) 10)) + n;
  kept = genList (n: seq (garbage n) (block ++ block)) (mib * 256);
  total = foldl' (sum: list: sum + length list) 0 kept;
in
"kept ${toString (total / length (elemAt kept 0) / 256)}"
