// Stand-ins for parts of the runtimes that would only add bytes. The link sends each call of NAME to __wrap_NAME.
#include <cstdlib>

extern "C" {
// The C++ runtime's own handlers print a report, and would bring printf into the binary.
void (*__cxa_terminate_handler)() = std::abort;
void (*__cxa_unexpected_handler)() = std::abort;
void (*__cxa_new_handler)() = nullptr;

// So would Embind, to show the address of a type that has no binding.
int __wrap_siprintf(char* text, const char* /*format*/, ...) { return *text = 0; }

// Only numbers and booleans cross through Embind, and each of these types would bring its own JavaScript.
void __wrap__embind_register_bigint(void*, const char*, size_t, long long, unsigned long long) {}
void __wrap__embind_register_emval(void*) {}
void __wrap__embind_register_memory_view(void*, unsigned, const char*) {}
void __wrap__embind_register_std_string(void*, const char*) {}
void __wrap__embind_register_std_wstring(void*, size_t, const char*) {}
}
