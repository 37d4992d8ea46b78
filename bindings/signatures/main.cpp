// Prints web/generated/ops.ts. The op tables that are linked with it have described their ops by the time it starts.
#include <cstdio>
#include <cstdlib>
#include <map>

#include "signatures/described_op.h"

namespace ft::bindings {
namespace {

std::map<std::string, Signature>& signatures() {
  static std::map<std::string, Signature> by_op;
  return by_op;
}

[[noreturn]] void refuse(const char* op, const char* fault) {
  std::fprintf(stderr, "bindings/ops: %s %s\n", op, fault);
  std::exit(EXIT_FAILURE);
}

std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words;
  for (size_t start = 0; start < text.size(); start += words.back().size() + 1) {
    words.push_back(text.substr(start, text.find(' ', start) - start));
  }
  return words;
}

void print(const Signature& signature) {
  const char* op = signature.op.c_str();
  std::vector<std::string> names = words_of(signature.parameter_names);
  if (names.size() != signature.arguments.size() + (signature.has_out ? 1 : 0))
    refuse(op, "needs one name for each parameter");
  if (signature.has_out && names.back() != "out") refuse(op, "needs its `out` last");
  std::string list;
  for (size_t index = 0; index < signature.arguments.size(); ++index) {
    const auto& [type, omissible_type] = signature.arguments[index];
    const bool is_omissible = names[index].ends_with('?');
    if (is_omissible) names[index].pop_back();
    list += (index == 0 ? "" : ", ") + names[index] + ": " + (is_omissible ? omissible_type : type);
  }
  std::printf("  %s: { arguments: [%s]; result: %s; hasOut: %s };\n", op, list.c_str(), signature.result.c_str(),
              signature.has_out ? "true" : "false");
}

}  // namespace

Signature& add_signature(const char* op, const char* parameter_names, std::string result) {
  const auto [entry, is_new] = signatures().try_emplace(op, Signature{op, parameter_names, std::move(result), {}});
  if (!is_new) refuse(op, "is listed twice");
  return entry->second;
}

}  // namespace ft::bindings

// NOLINTNEXTLINE(bugprone-exception-escape): running out of memory should end the program, and the build.
int main() {
  std::puts("import type * as values from '../runtime/op-values.js';\n\n/** @internal */\nexport interface Ops {");
  for (const auto& [op, signature] : ft::bindings::signatures()) ft::bindings::print(signature);
  std::puts("}");
}
