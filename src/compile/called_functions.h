// Keeps from code generation the functions that no kernel can reach. Programs such as hashcat's
// include thousands, and Clang would spend most of its time on them.
#pragma once

#include <memory>
#include <vector>

namespace clang {
class ASTConsumer;
}

namespace kloupe::compile {

/// For OpenCL C, in a unit that is linked with no other.
std::unique_ptr<clang::ASTConsumer>
withoutUncalledFunctions(std::vector<std::unique_ptr<clang::ASTConsumer>> consumers);

} // namespace kloupe::compile
