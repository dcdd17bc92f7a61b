# Most of a cold build, and of clang-tidy, would be spent parsing the same library headers in each
# file. They are parsed once for each of a few sets, which the rooms share.

set(standard_headers
  algorithm array atomic bit charconv chrono cmath condition_variable cstring deque filesystem functional
  list map memory mutex numeric optional ranges set span string string_view thread unordered_map
  unordered_set variant vector fmt/format.h)
set(objects_headers ${standard_headers}
  llvm/ADT/StringExtras.h llvm/BinaryFormat/ELF.h llvm/DebugInfo/DWARF/DWARFContext.h llvm/MC/MCContext.h
  llvm/MC/MCStreamer.h llvm/MC/TargetRegistry.h llvm/Object/COFF.h llvm/Object/ELFObjectFile.h)
set(ir_headers ${standard_headers}
  llvm/ADT/PostOrderIterator.h llvm/ADT/StringSwitch.h llvm/Analysis/LoopInfo.h llvm/Analysis/ValueTracking.h
  llvm/IR/DebugInfoMetadata.h llvm/IR/Dominators.h llvm/IR/IRBuilder.h llvm/IR/IntrinsicInst.h
  llvm/IR/Module.h llvm/Transforms/Utils/BasicBlockUtils.h llvm/Transforms/Utils/Cloning.h)
set(clang_headers ${ir_headers}
  clang/AST/ASTConsumer.h clang/AST/ASTContext.h clang/AST/DeclCXX.h clang/AST/Expr.h
  clang/Frontend/CompilerInstance.h clang/Frontend/FrontendActions.h clang/Lex/Preprocessor.h)

# Precompiles the headers of the list NAME_headers with the flags of TARGET.
function(kloupe_precompile_anew target name)
  list(TRANSFORM ${name}_headers REPLACE ".+" "<\\0>" OUTPUT_VARIABLE headers)
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# kloupe_header_set(NAME [LIBRARIES library...] [OPTIONS option...])
#
# Makes the set that other targets reuse.
function(kloupe_header_set name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES;OPTIONS")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/headers_${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(headers_${name} OBJECT ${source})
  target_link_libraries(headers_${name} PRIVATE fmt::fmt ${arg_LIBRARIES})
  target_compile_options(headers_${name} PRIVATE ${arg_OPTIONS})
  kloupe_precompile_anew(headers_${name} ${name})
endfunction()

function(kloupe_precompile target name)
  if(target IN_LIST KLOUPE_SANITIZE_TARGETS)
    # It has flags of its own, which the set was not made with.
    kloupe_precompile_anew(${target} ${name})
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    target_precompile_headers(${target} REUSE_FROM headers_${name})
  endif()
endfunction()

# Programs and libraries can share a set only if they agree on this.
add_compile_options(-fPIC)
# So that a compiler cache knows a set again.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")

kloupe_header_set(standard)
kloupe_header_set(objects LIBRARIES kloupe::llvm)
kloupe_header_set(ir LIBRARIES kloupe::llvm)
kloupe_header_set(clang LIBRARIES kloupe::clang)
