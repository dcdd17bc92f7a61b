#include "compile/link.h"

#include "support/error.h"
#include "support/files.h"

#include <lld/Common/Driver.h>

LLD_HAS_DRIVER(elf)

namespace kloupe::compile {

Bytes linkCodeObject(std::string_view object) {
  const TemporaryFolder folder;
  const std::string input = folder.file("program.o");
  const std::string output = folder.file("program.co");
  writeFile(input, object);
  std::string log;
  llvm::raw_string_ostream messages(log);
  const lld::Result result = lld::lldMain(
      {"ld.lld", "-shared", "--no-undefined", "--threads=1", input.c_str(), "-o", output.c_str()},
      messages, messages, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    fail("linking failed: {}", log.substr(0, log.find('\n')));
  return Bytes::own(std::string(readFile(output).text()));
}

} // namespace kloupe::compile
