#include "backends/cpu/drivers/staging.h"

#include "kernels/map/cast.h"

namespace ft::cpu {
namespace {

kernels::Plane dense_plane(std::byte* data, DType dtype, size_t columns) {
  const size_t width = width_of(dtype);
  return {data, static_cast<ptrdiff_t>(width * columns), static_cast<ptrdiff_t>(width)};
}

}  // namespace

void Stage::gather(DType staged, const kernels::Plane& source, DType stored, size_t rows, size_t columns) {
  if (staged == stored)
    return kernels::copy_bits(width_of(stored), dense_plane(bytes_, stored, columns), source, rows, columns);
  if (is_dense(source, stored, rows, columns))
    return kernels::cast(bytes_, staged, source.data, stored, rows * columns);
  Stage unconverted;
  unconverted.gather(stored, source, stored, rows, columns);
  kernels::cast(bytes_, staged, unconverted.bytes_, stored, rows * columns);
}

void Stage::scatter(DType staged, const kernels::Plane& target, DType stored, size_t rows, size_t columns) {
  if (staged == stored)
    return kernels::copy_elements(stored, target, dense_plane(bytes_, stored, columns), rows, columns);
  if (is_dense(target, stored, rows, columns))
    return kernels::cast(target.data, stored, bytes_, staged, rows * columns);
  Stage converted;
  kernels::cast(converted.bytes_, stored, bytes_, staged, rows * columns);
  converted.scatter(stored, target, stored, rows, columns);
}

}  // namespace ft::cpu
