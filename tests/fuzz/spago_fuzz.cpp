#include "io/spago.h"
#include "round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ft::fuzz::check_round_trip(ft::fuzz::tensor_of({data, size}), ft::io::read_spago_matrix, ft::io::write_spago_matrix);
  return 0;
}
