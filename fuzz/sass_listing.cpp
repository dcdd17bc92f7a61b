// The text that nvdisasm prints.
#include "isa/sass/listing.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) { isa::sass::parseListing(input.text()); }
