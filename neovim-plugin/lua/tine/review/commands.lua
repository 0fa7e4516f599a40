-- The review's subcommands of `:Tine`. Each runs a slash command with the place of the cursor or the range.

local buffers = require("tine.buffers")
local report = require("tine.report")

---The lines as one argument of a slash command, if the cursor is in a file.
---@param range? tine.Range
---@return string?
local function place(range)
  if not buffers.is_file(0) then
    return nil
  end
  local line = vim.fn.line(".")
  local name = vim.api.nvim_buf_get_name(0):gsub("'", [['\'']])
  return ("'%s:%d-%d'"):format(name, range and range.first or line, range and range.last or line)
end

---@param command string
local function run(command)
  local outcome = require("tine.outcome")
  local pane = require("tine.pane").current()
  require("tine.conversation").with_session(pane, function(session)
    local origin = outcome.origin(pane)
    origin.session_id, origin.done = session.id, require("tine.review").refresh
    origin.quiet = not pane:visible()
    outcome.run(command, origin)
  end, report.error)
end

local NOT_IN_A_FILE = "This works on lines of a file. Move to one first."

---For a command whose argument, if it is given, is the place.
---@param slash string
local function at_place(slash)
  return function(given, range)
    local where = given or place(range)
    if not where then
      return report.warn(NOT_IN_A_FILE)
    end
    run(slash .. " " .. where)
  end
end

---For a command whose argument is free text, which the server asks for if it is missing.
---@param slash string
local function with_text(slash)
  return function(text, range)
    local where = place(range)
    if not where then
      return report.warn(NOT_IN_A_FILE)
    end
    run(("%s %s %s"):format(slash, where, text or ""))
  end
end

---@param slash string
local function from_cursor(slash)
  return function()
    run(slash .. " " .. (place() or ""))
  end
end

---An argument that names no file names an attempt.
---@param given? string
---@param range? tine.Range
local function keep(given, range)
  if given and not vim.uv.fs_stat((given:gsub("['\"]", ""):gsub(":[%d-]+$", ""))) then
    return require("tine").command("/keep " .. given)
  end
  at_place("/accept")(given, range)
end

---@type table<string, fun(argument?: string, range?: tine.Range)>
return {
  keep = keep,
  revert = at_place("/revert"),
  comment = with_text("/comment"),
  ["edit-here"] = with_text("/edit-here"),
  ["next-change"] = from_cursor("/next-change"),
  ["previous-change"] = from_cursor("/previous-change"),
  ["keep-all"] = function()
    run("/accept")
  end,
}
