// For each type of field that a command has, the TypeScript that reads it. One of any other type does not compile.
// In that code `heap` is a Heap of web/webgpu/heap.ts, and `at` is an address.
#pragma once

#include <array>
#include <cctype>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/dims.h"
#include "base/specs/encodings.h"

namespace ft::bindings {

// The tables and functions that readers refer to, by name.
inline std::map<std::string, std::string> definitions;

// An object that is never read. Its fields have addresses.
template <class T>
const T& sample() {
  alignas(T) static std::byte room[sizeof(T)];
  return *reinterpret_cast<const T*>(room);
}

inline std::string moved(const std::string& at, const void* start, const void* field) {
  const ptrdiff_t offset = static_cast<const char*>(field) - static_cast<const char*>(start);
  return offset == 0 ? at : at + " + " + std::to_string(offset);
}

inline std::string camel_case(std::string_view name) {
  std::string result;
  for (size_t index = 0; index < name.size(); ++index) {
    if (name[index] == ' ') continue;
    result += name[index] == '_' ? static_cast<char>(std::toupper(name[++index])) : name[index];
  }
  return result;
}

// What follows the last `::` in the compiler's spelling of the template argument.
inline std::string last_word(std::string_view signature) {
  const size_t start = signature.rfind(':') + 1;
  return std::string(signature.substr(start, signature.size() - 1 - start));
}

template <class T>
std::string name_of() {
  return last_word(__PRETTY_FUNCTION__);
}

// As TypeScript spells it, or empty for a value that is no enumerator.
template <auto kValue>
std::string enumerator() {
  std::string name = last_word(__PRETTY_FUNCTION__);
  if (name.find(')') != std::string::npos) return {};
  if constexpr (std::is_same_v<decltype(kValue), Encoding>) return info(kValue).name;
  name[1] = static_cast<char>(std::tolower(name[1]));
  return name.substr(1);
}

template <class T>
struct Reader;

template <class T>
std::string reader(const T&, const std::string& at) {
  return Reader<T>::at(at);
}

// An object literal. `names` has commas between them.
template <class... Fields>
std::string object(const std::string& at, const void* start, std::string_view names, const Fields&... fields) {
  std::string text;
  [[maybe_unused]] const auto add = [&](const auto& field) {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(names.size(), name.size() + 1));
    text += camel_case(name) + ": " + reader(field, moved(at, start, &field)) + ", ";
  };
  (add(fields), ...);
  return "{ " + text + "}";
}

// A call of the function that has this body.
inline std::string defined(const std::string& name, const std::string& body, const std::string& at) {
  definitions["read" + name] = "(heap: Heap, at: number) => (" + body + ")";
  return "read" + name + "(heap, " + at + ")";
}

#define FT_READS_WITH(T, method)                                                           \
  template <>                                                                              \
  struct Reader<T> {                                                                       \
    static std::string at(const std::string& at) { return "heap." method "(" + at + ")"; } \
  };

// All the fields of a struct, in order. It stops compiling when the struct gains or loses one.
#define FT_READS_FIELDS(T, ...)                                                                \
  template <>                                                                                  \
  struct Reader<T> {                                                                           \
    static std::string at(const std::string& at) {                                             \
      const auto& [__VA_ARGS__] = sample<T>();                                                 \
      return defined(name_of<T>(), object("at", &sample<T>(), #__VA_ARGS__, __VA_ARGS__), at); \
    }                                                                                          \
  };

FT_READS_WITH(bool, "flag")
FT_READS_WITH(uint8_t, "byte")
FT_READS_WITH(int, "int32")
FT_READS_WITH(uint32_t, "uint32")
FT_READS_WITH(size_t, "uint32")
FT_READS_WITH(int64_t, "int64")
FT_READS_WITH(uint64_t, "uint64")
FT_READS_WITH(double, "float64")
FT_READS_WITH(const void*, "uint32")
FT_READS_WITH(const char*, "terminatedText")

template <class T>
  requires std::is_empty_v<T>
struct Reader<T> {
  static std::string at(const std::string&) { return "{}"; }
};

template <class T>
  requires std::is_enum_v<T>
struct Reader<T> {
  static_assert(sizeof(T) == 1);

  template <size_t... kCodes>
  static std::string table(std::index_sequence<kCodes...>) {
    std::string text;
    for (const std::string& name : {enumerator<static_cast<T>(kCodes)>()...}) {
      if (!name.empty()) text += "'" + name + "', ";
    }
    return "[" + text + "] as const";
  }

  static std::string at(const std::string& at) {
    const std::string names = table(std::make_index_sequence<UINT8_MAX>{});
    // Enums in different scopes may share a name.
    std::string name = name_of<T>() + "s";
    while (definitions.try_emplace(name, names).first->second != names) name += '_';
    return "heap.choice(" + at + ", " + name + ")";
  }
};

template <class T, size_t kCount>
struct Reader<std::array<T, kCount>> {
  static std::string at(const std::string& at) {
    std::string text;
    for (const T& each : sample<std::array<T, kCount>>())
      text += reader(each, moved(at, &sample<std::array<T, kCount>>(), &each)) + ", ";
    return "[" + text + "] as const";
  }
};

template <class T>
std::string list(const std::string& first, const std::string& count) {
  return "heap.list(" + first + ", " + count + ", " + std::to_string(sizeof(T)) + ", (at) => " + Reader<T>::at("at") +
         ")";
}

template <class T>
struct Reader<std::span<const T>> {
  static std::string at(const std::string& at) {
    return list<T>("heap.uint32(" + at + ")", "heap.uint32(" + at + " + 4)");
  }
};

template <>
struct Reader<Dims> {
  static std::string at(const std::string& at) {
    const Dims& dims = sample<Dims>();
    return list<int64_t>(moved(at, &dims, dims.values_), reader(dims.size_, moved(at, &dims, &dims.size_)));
  }
};

// Undefined for null.
template <class T>
struct Reader<const T*> {
  static std::string at(const std::string& at) {
    return "heap.follow(" + at + ", (at) => " + Reader<T>::at("at") + ")";
  }
};

}  // namespace ft::bindings
