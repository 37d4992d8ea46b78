#include "io/graphpipe.h"
#include "round_trip.h"

// Nothing in a message says which kind it is, so each input is read as all four.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ft::io;
  using ft::fuzz::check_round_trip;
  const ft::Tensor input = ft::fuzz::tensor_of({data, size});
  check_round_trip(input, read_graphpipe_tensor, write_graphpipe_tensor);
  check_round_trip(input, read_graphpipe_request, write_graphpipe_request);
  check_round_trip(input, read_graphpipe_metadata, write_graphpipe_metadata);
  // The failures, which come first, are never written.
  check_round_trip(input, read_graphpipe_response,
                   [](std::span<const ft::Tensor> parts) { return write_graphpipe_response(parts.subspan(2)); });
  return 0;
}
