#include "backends/cpu/drivers/staging.h"

#include "kernels/map/cast.h"

namespace ft::cpu {

void gather(std::byte* buffer, DType staged, const kernels::Plane& source, DType stored, size_t rows, size_t columns) {
  if (staged == stored)
    return kernels::copy_bits(width_of(stored), dense_plane(buffer, stored, columns), source, rows, columns);
  if (is_dense(source, stored, rows, columns))
    return kernels::cast(buffer, staged, source.data, stored, rows * columns);
  Stage unconverted;
  unconverted.gather(stored, source, stored, rows, columns);
  kernels::cast(buffer, staged, unconverted.data(), stored, rows * columns);
}

void scatter(std::byte* buffer, DType staged, const kernels::Plane& target, DType stored, size_t rows, size_t columns) {
  if (staged == stored)
    return kernels::copy_elements(stored, target, dense_plane(buffer, stored, columns), rows, columns);
  if (is_dense(target, stored, rows, columns))
    return kernels::cast(target.data, stored, buffer, staged, rows * columns);
  Stage converted;
  kernels::cast(converted.data(), stored, buffer, staged, rows * columns);
  converted.scatter(stored, target, stored, rows, columns);
}

}  // namespace ft::cpu
