// Code: modules, libraries, and what a program registers at its start.
//
// All three are a Library, which is loaded into a context when that first needs it. A CUfunction, a
// CUkernel and the address of a kernel's host stub all lead to a Function.
#pragma once

#include "cuda/library/context.h"

namespace kloupe::cuda {

struct Function;

struct Library {
  static constexpr const char *noun = "module or library";

  Handle handle = 0;
  const void *embedded = nullptr; ///< Read into `images` when it is first loaded.
  std::vector<std::string> images;
  std::string owner;
  Handle home = 0; ///< The one context of a module.
  std::map<Handle, ModuleFacts> loaded;
  std::map<std::string, std::shared_ptr<Function>> functions;
  /// The host's pointers to __managed__ variables.
  std::vector<std::pair<std::string, Address *>> managedPointers;

  const ModuleFacts &load();
  const VariableFacts &variable(std::string_view name);
  /// Does not look whether there is such a kernel.
  std::shared_ptr<Function> functionNamed(const std::string &name);
};

struct Function {
  static constexpr const char *noun = "kernel";

  Handle handle = 0;
  Handle library = 0;
  std::string name;
  Address stub = 0;
  /// What the program has set, by CUfunction_attribute.
  std::map<int, int> attributes;
  std::map<uint64_t, size_t> indices; ///< Among the kernels, by ModuleFacts::number.

  struct Loaded {
    const ModuleFacts &module;
    size_t index;
    const KernelFacts &facts;
  };
  Loaded load();
};

/// Takes a handle, or the address of a host stub.
std::shared_ptr<Function> functionOf(uint64_t handleOrStub);
/// Takes the host's twin of a __device__, __constant__ or __managed__ variable.
Block variableOf(Address symbol);

/// The images at an address that the program gives without a size.
std::vector<std::string> imagesAt(const void *start);
void unloadLibrary(Handle handle);
void unloadModulesOf(const Context &context);

} // namespace kloupe::cuda
