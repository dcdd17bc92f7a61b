// Starts the application with the layer in its environment.
#pragma once

#include "serve/session.h"

namespace kloupe::serve {

/// Returns the process id. `folder` is where the layer finds the session.
int spawn(const Application &application, const std::string &folder);

} // namespace kloupe::serve
