#pragma once

#include <dlfcn.h>
#include <prof/error.hpp>

#include <string>
#include <utility>

namespace prof::base {

/// A library that is loaded on first use, because linking it would slow every start. It is never unloaded.
class SharedLibrary {
public:
    /// Throws, with `remedy`, if it is not installed.
    SharedLibrary(const std::string& name, std::string remedy)
        : remedy_(std::move(remedy)), handle_(checked(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL))) {}

    template <class Pointer>
    Pointer symbol(const char* name) const {
        return reinterpret_cast<Pointer>(checked(dlsym(handle_, name)));
    }

private:
    void* checked(void* result) const {
        if (result == nullptr) throw Error(ErrorCode::not_supported, dlerror(), remedy_);
        return result;
    }

    std::string remedy_;
    void* handle_;
};

}  // namespace prof::base

/// A function of the library, with the type that its header declares.
#define PROF_SYMBOL(library, name) (library).symbol<decltype(&(name))>(#name)
