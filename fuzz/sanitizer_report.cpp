// The text that compute-sanitizer prints, for a file with one kernel.
#include "hostcode/where/device_code.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  hostcode::ModuleSearch search;
  search.modules.push_back({.functions = {{.name = "_Z5scaleILi4EEvPf", .kernel = true}}});
  if (hostcode::isSanitizerReport(input.text()))
    hostcode::annotateSanitizerReport(search, input.text());
}
