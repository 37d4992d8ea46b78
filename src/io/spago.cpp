#include "io/spago.h"

#include <spago_generated.h>

#include <cstring>
#include <limits>

#include "base/error.h"
#include "core/copy.h"
#include "io/flat_reader.h"
#include "io/flat_writer.h"

namespace ft::io {
namespace {

// Its field ids serve both precisions.
using Matrix = schema::spago::Float32Matrix;
using schema::spago::Precision;

}  // namespace

Tensor read_spago_matrix(const Tensor& bytes) {
  FlatMessage message(bytes);
  const FlatTable root(message);
  const int64_t precision = root.number(Matrix::VT_PRECISION, sizeof(Precision));
  const int64_t flag = root.number(Matrix::VT_REQUIRES_GRAD, 1);
  if (precision > 1 || flag > 1) fail(ErrorCode::kFormat, "the dtype or gradient flag is not one that spaGO writes");
  const DType dtype = static_cast<Precision>(precision) == Precision::Double ? DType::kFloat64 : DType::kFloat32;

  const FlatVector sizes = root.vector(Matrix::VT_SHAPE, sizeof(int32_t));
  if (sizes.size() == 0) fail(ErrorCode::kFormat, "the spaGO matrix is uninitialised: it has no shape");
  if (sizes.size() != 2) fail(ErrorCode::kFormat, "a spaGO matrix has 2 axes, and this has {}", sizes.size());
  const Dims shape{static_cast<int32_t>(sizes.number(0)), static_cast<int32_t>(sizes.number(1))};
  const FlatVector data = root.vector(Matrix::VT_DATA, info(dtype).width);
  const int64_t count = claimed_elements(shape);
  if (data.size() != count) {
    fail(ErrorCode::kFormat, "a spaGO matrix of shape {} needs {} elements, got {}", shape, count, data.size());
  }

  Tensor matrix = Tensor::empty(shape, dtype);
  std::memcpy(matrix.data(), data.bytes().data(), data.bytes().size());
  matrix.set_requires_grad(flag != 0);
  return matrix;
}

Tensor write_spago_matrix(const Tensor& x) {
  if (x.dtype() != DType::kFloat32 && x.dtype() != DType::kFloat64) {
    fail(
        ErrorCode::kDtype, "spaGO holds float32 and float64, not {}; {}", x.dtype(),
        x.dtype() == DType::kString || is_complex(x.dtype()) ? "use the format 'ften'" : "cast with astype('float32')");
  }
  Dims shape = x.shape();
  while (shape.size() < 2) shape.push_back(1);
  if (shape.size() > 2) fail(ErrorCode::kShape, "spaGO holds matrices, not shape {}; reshape() it to 2 axes", shape);
  if ((shape[0] | shape[1]) > std::numeric_limits<int32_t>::max()) {
    fail(ErrorCode::kLimit, "spaGO's sizes are int32, and shape {} does not fit", shape);
  }

  const size_t width = width_of(x.dtype());
  FlatWriter writer(shape.product() * static_cast<int64_t>(width));
  // Everything is added in spaGO's order, so that the bytes are the ones it would write.
  const std::array sizes{static_cast<int32_t>(shape[0]), static_cast<int32_t>(shape[1])};
  const auto shape_vector = writer.add_vector(sizes.data(), sizes.size(), sizeof(int32_t), sizeof(int32_t));
  const auto data_vector = writer.add_vector(dense(x).data(), x.size(), width, width);
  schema::spago::Float32MatrixBuilder matrix(writer.builder());
  matrix.add_precision(x.dtype() == DType::kFloat64 ? Precision::Double : Precision::Single);
  matrix.add_requires_grad(x.requires_grad());
  matrix.add_shape(shape_vector);
  matrix.add_data(data_vector);
  return writer.finish(matrix.Finish().o);
}

}  // namespace ft::io
