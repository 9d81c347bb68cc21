// Splines through generated points, with their lengths and crossings. It draws nothing.
int seed = 1;
real pick() { seed = (seed * 1103515245 + 12345) % 2147483648; return seed / 2147483648; }
path curve() {
  guide points;
  for (int i = 0; i < 8; ++i) points = points .. (100 * pick(), 100 * pick());
  return points;
}

path[] curves = sequence(new path(int) { return curve(); }, 60);
int crossings = 0;
real total = 0;
for (int i = 0; i < curves.length; ++i) {
  total += arclength(curves[i]);
  for (int j = 0; j < i; ++j) crossings += intersections(curves[i], curves[j]).length;
}
write(string(crossings) + " " + string(round(total)));
