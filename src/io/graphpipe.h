// GraphPipe's tensors and messages. `bytes` is always a contiguous uint8 tensor. Text travels in
// string tensors and a message's parts in one list, which is what can cross to JavaScript.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/tensor.h"

namespace ft::io {

// The most tensors, names, failures or ports in one list of a message.
inline constexpr int64_t kMaxGraphPipeEntries = 10'000;
// More is a LIMIT error.
void check_graphpipe_entries(int64_t count);

Tensor read_graphpipe_tensor(const Tensor& bytes);
Tensor write_graphpipe_tensor(const Tensor& x);

// The parts of a request for inference are its config (one string), its input names, its output
// names, and then each input. A request for metadata has no parts.
std::vector<Tensor> read_graphpipe_request(const Tensor& bytes);
Tensor write_graphpipe_request(std::span<const Tensor> parts);

// The parts of a reply to inference are its failures' codes (int64), their messages, and then each output.
std::vector<Tensor> read_graphpipe_response(const Tensor& bytes);
Tensor write_graphpipe_response(std::span<const Tensor> outputs);

// The first part of metadata is four strings: name, version, server and description. Each input and
// output adds two more: its name and description; and int64s that are 1 for an output, its type code
// and its sizes.
inline constexpr int kPortHeadLength = 2;
std::vector<Tensor> read_graphpipe_metadata(const Tensor& bytes);
Tensor write_graphpipe_metadata(std::span<const Tensor> parts);

}  // namespace ft::io
