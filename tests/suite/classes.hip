// What C++ adds to the IR: virtual calls, structs by value, padding, bit-fields, unions and pointer differences.
#define DEVICE __attribute__((device))
#define CALLED __attribute__((device, noinline))

struct Shape {
  DEVICE virtual int area(int side) const { return side * side; }
};
struct Strip : Shape {
  int width = 3;
  DEVICE int area(int side) const override { return side * width; }
};
struct Fields {
  unsigned low : 3, middle : 9;
  signed high : 5;
};
struct Padded {
  char first;
  double values[3];
};
union Bytes {
  float number;
  char bytes[3];
};

DEVICE const char *names[] = {"ab", "cde"};

CALLED Fields fields(int t) {
  Fields result;
  result.low = t, result.middle = 3 * t, result.high = -t;
  return result;
}

CALLED Padded padded(int t) { return {char(t), {0.5 * t, 1, 2}}; }

CALLED int sum(Padded p) {
  for (double *value = p.values; value != p.values + 3; ++value)
    p.first += *value * (value - p.values);
  return p.first;
}

extern "C" __attribute__((global)) void k(int *out) {
  __attribute__((shared)) Padded tile[64];
  int t = __builtin_amdgcn_workitem_id_x();
  tile[t] = padded(t);
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");

  Shape square;
  Strip strip;
  Fields f = fields(t);
  Bytes b = {float(t)};
  unsigned __int128 wide = ((unsigned __int128)t << 70) / (t + 1);
  int area = (t % 2 ? &strip : &square)->area(t);
  out[t] = area + f.low + f.middle + f.high + b.bytes[2] + int(wide >> 64) + names[t % 2][1] + sum(tile[63 - t]);
}
