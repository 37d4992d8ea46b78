#include <cstring>

#include "io/npy_elements.h"
#include "round_trip.h"

// The first byte gives the length of a row. The rest is read as rows of bytes, and then as rows of code points.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ft;
  if (size == 0) return 0;
  const size_t length = 1 + data[0] % 16;
  for (const DType dtype : {DType::kUint8, DType::kUint32}) {
    const size_t row_bytes = length * width_of(dtype);
    const size_t count = (size - 1) / row_bytes;
    const Tensor rows = Tensor::empty({static_cast<int64_t>(count), static_cast<int64_t>(length)}, dtype);
    std::memcpy(rows.data(), data + 1, count * row_bytes);
    fuzz::check_round_trip(rows, io::strings_from_rows, io::rows_from_strings);
  }
  return 0;
}
