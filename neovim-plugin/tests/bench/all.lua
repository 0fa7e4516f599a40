-- Prints the plugin's timings, for `scripts/test-neovim --bench`.

package.path = "tests/?.lua;" .. package.path
local Project = require("project")
require("expect").TIMEOUT_MS = 600000

local features = require("bench.features")
for _, measure in ipairs({ features.start_up, features.opening, features.commands, (require("bench.streaming")) }) do
  local project = Project.new()
  measure(project)
  project:remove()
end
