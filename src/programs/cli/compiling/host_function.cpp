#include "cli/compiling/host_function.h"

#include "cli/command.h"
#include "cli/messages.h"
#include "compile/options.h"
#include "hostcode/tune/tune.h"
#include "render/json.h"
#include "support/terminal.h"

#include <array>

namespace kloupe::cli {

std::vector<std::string> hostOptionWords(std::string_view flag, const std::string &options) {
  std::optional<std::vector<std::string>> words = compile::splitOptions(options);
  if (!words)
    fail("a quote is not closed in {}", flag);
  return *words;
}

int buildHostFunction(const std::vector<std::string> &sources, const std::string &function,
                      const std::vector<std::string> &options, const std::string &folder,
                      bool json) {
  if (sources.size() != 1 || folder.empty())
    fail("--function takes one C or C++ source, and -o DIR");
  hostcode::Extraction request{sources.front(), function, options};
  try {
    std::string path = hostcode::extractFunction(request, folder);
    Output output;
    if (json)
      render::Json::document(output,
                             [&](render::Json &fields) { fields.list("files", std::array{path}); });
    else
      output.print("{}\n", printable(path));
    output.commit();
    return status::ok;
  } catch (const hostcode::CompileError &error) {
    printError(error.what());
    return status::found;
  }
}

} // namespace kloupe::cli
