-- Runs the stories in tests/stories whose names hold the first argument.

package.path = "tests/?.lua;" .. package.path
local Project = require("project")

local passed, failed = 0, 0

local function story(name, tell)
  if not name:find(arg[1] or "", 1, true) then
    return
  end
  local project = Project.new()
  local ok, problem = xpcall(function()
    tell(project)
    project:assert_no_errors()
  end, debug.traceback)
  io.write(ok and "ok    " or "FAIL  ", name, "\n")
  if not ok then
    io.write(problem, "\n", project:describe(), "\n")
  end
  io.flush()
  project:remove()
  passed, failed = passed + (ok and 1 or 0), failed + (ok and 0 or 1)
end

for _, file in ipairs(vim.fn.glob("tests/stories/*.lua", true, true)) do
  dofile(file)(function(name, tell)
    story(vim.fn.fnamemodify(file, ":t:r") .. ": " .. name, tell)
  end)
end
io.write(("%d passed, %d failed\n"):format(passed, failed))
os.exit(failed == 0 and passed > 0 and 0 or 1)
