-- How long the plugin's start and each feature take, from the command to the screen that shows its result.

local figures = require("bench.figures")
local step = require("step")

local M = {}

local RUNS = 11
local CALLS_IN_A_STEP = 49
local FILES = 20

local function script_write(project)
  project:script({ step.write(project:path("new.txt"), step.numbered("line", 300)) })
end

local function go_to_file(project, editor)
  project:script({ step.say("Because.") })
  editor:command("wincmd t | edit worked-100/f0.py")
end

-- A command, and the window and text that it brings up. With no window it is a menu.
local COMMANDS = {
  { "resume", "rows", "worked" },
  { "search comment", "rows", "comment" },
  { "context", "context", "Messages" },
  { "cost", "conversation", "list prices" },
  { "rewind" },
  { "rewind 1 --restore code", "rows", "Rewind the code" },
  { "changes", "rows", "f0.py" },
  { "tree" },
  { "btw why", "aside", "OK." },
  { "branch", "conversation", "ranch" },
  { "ask go on", "conversation", "OK." },
  { "compact", "conversation", "ompacted" },
  { "export ../out.md --force", "conversation", "Exported" },
  { "ask write a file", "conversation", "Review in diff mode", prepare = script_write },
  { "ask-in-branch why", "conversation", "Because.", prepare = go_to_file },
}

local TIME = [[
  local command, name, text = ...
  local function is_shown()
    local win = name and window_of(name)
    local lines = win and vim.api.nvim_buf_get_lines(vim.fn.winbufnr(win), name == "conversation" and -20 or 0, -1, false)
    return seen.menu or lines and table.concat(lines):find(text, 1, true)
  end
  local start = vim.uv.hrtime()
  vim.cmd("Tine " .. command)
  assert(vim.wait(60000, is_shown, 1), command)
  vim.cmd.redraw()
  return (vim.uv.hrtime() - start) / 1e6
]]

function M.start_up(project)
  local times = {}
  for run = 1, RUNS do
    local log = ("%s/start-%d"):format(project.root, run)
    project:open("--startuptime", log):quit()
    times[run] = tonumber(table.concat(vim.fn.readfile(log), "\n"):match("(%S+)%s+%S+: sourcing [^\n]*plugin/tine.lua"))
  end
  figures.say("Added to Neovim's start: %.2f ms", figures.quantile(times, 0.5))
end

---A session of this many items, in steps of one answer and many tool calls.
local function grow(project, name, items, window)
  project:write("a.txt", step.numbered("line", 10))
  local reply = step.say("Reading **these**.", { calls = {} })
  for call = 1, CALLS_IN_A_STEP do
    reply.calls[call] = step.read(project:path("a.txt")).calls[1]
  end
  local steps = vim.fn["repeat"]({ reply }, items / (CALLS_IN_A_STEP + 1))
  project:http("/options", vim.json.encode({ keepLast = 1 }))
  project:script(vim.list_extend(steps, { step.say("Finished.") }))
  project:write("../tine/settings.json", vim.json.encode({ autoCompactWindow = window }))
  project:run({ vim.env.TINE_BIN, "-p", "read", "-n", name })
end

function M.opening(project)
  grow(project, "small", 100, 200000)
  grow(project, "compacted", 10000, 200000)
  grow(project, "whole", 10000, 1000000)
  local times = { small = {}, compacted = {}, whole = {} }
  for _ = 1, RUNS do
    for name, list in pairs(times) do
      local editor = project:open()
      table.insert(list, editor:lua(TIME, "resume " .. name, "conversation", "Finished."))
      editor:quit()
    end
  end
  local small = figures.quantile(times.small, 0.5)
  figures.say("Open 100 items, server start included: %.0f ms", small)
  for name, how in pairs({ compacted = "compacted to fit a 200k window", whole = "all in a 1M window" }) do
    local large = figures.quantile(times[name], 0.5)
    figures.say("Open 10,000 items, %s: %.0f ms, ratio %.2f", how, large, large / small)
  end
end

---A session in which each prompt read a file and changed it.
local function work(project, prompts)
  local name = "worked-" .. prompts
  for number = 0, FILES - 1 do
    project:write(("%s/f%d.py"):format(name, number), step.numbered("value =", 300))
  end
  for number = 1, prompts do
    local file, answer = ("%s/f%d.py"):format(name, number % FILES), ("I added a **comment**. "):rep(20) .. "Finished."
    project:script({
      step.bash("cat " .. file),
      step.bash(("echo '# %d' >> %s"):format(number, file)),
      step.say(answer),
    })
    project:run({ vim.env.TINE_BIN, "-p", "change it", "--session-id", name, "-n", name })
  end
  return name
end

function M.commands(project)
  project:write(
    "../tine/settings.json",
    vim.json.encode({ autoCompactWindow = 200000, permissions = { allow = { "Bash" } } })
  )
  project:http("/options", vim.json.encode({ keepLast = 1 }))
  local names = { work(project, 100), work(project, 1000) }
  figures.say("Feature | 100 prompts | 1,000 prompts")
  for _, command in ipairs(COMMANDS) do
    local medians = vim.tbl_map(function(name)
      local times = {}
      for run = 1, 3 do
        local editor = project:open()
        editor:lua(TIME, "resume " .. name, "conversation", "Finished.")
        -- In a branch, so that each run finds the session the same.
        if command[1] ~= "branch" then
          editor:lua(TIME, "branch", "conversation", "ranch")
        end
        if command.prepare then
          command.prepare(project, editor)
        end
        times[run] = editor:lua(TIME, unpack(command))
        editor:quit()
      end
      return figures.quantile(times, 0.5)
    end, names)
    figures.say("%s | %.0f ms | %.0f ms", command[1], unpack(medians))
  end
end

return M
