-- Prints the plugin's timings, for `scripts/test-neovim --bench`.

package.path = "tests/?.lua;" .. package.path
local Project = require("project")
local expect = require("expect")
local step = require("step")

local RUNS = 11
local CALLS_IN_A_STEP = 49
local TOKENS_PER_SECOND = 200
local WORDS_IN_A_PARAGRAPH = 60
expect.TIMEOUT_MS = 600000

local function quantile(values, share)
  table.sort(values)
  return values[math.max(1, math.ceil(#values * share))]
end

local function say(format, ...)
  io.write(format:format(...), "\n")
end

local function start_up()
  local project, times = Project.new(), {}
  for run = 1, RUNS do
    local log = ("%s/start-%d"):format(project.root, run)
    project:open("--startuptime", log):quit()
    times[run] = tonumber(table.concat(vim.fn.readfile(log), "\n"):match("(%S+)%s+%S+: sourcing [^\n]*plugin/tine.lua"))
  end
  say("Added to Neovim's start: %.2f ms", quantile(times, 0.5))
  project:remove()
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
  project:script(vim.list_extend(steps, { step.say("The end of " .. name) }))
  project:write("../tine/settings.json", vim.json.encode({ autoCompactWindow = window }))
  project:run({ vim.env.TINE_BIN, "-p", "read", "-n", name })
end

local OPEN = [[
  local name = ...
  local start = vim.uv.hrtime()
  vim.cmd("Tine resume " .. name)
  assert(vim.wait(60000, function()
    local win = window_of("conversation")
    return win and vim.list_contains(vim.api.nvim_buf_get_lines(vim.fn.winbufnr(win), -20, -1, false), "The end of " .. name)
  end, 1))
  vim.cmd.redraw()
  return (vim.uv.hrtime() - start) / 1e6
]]

local function opening(project)
  local times = { small = {}, compacted = {}, whole = {} }
  for _ = 1, RUNS do
    for name, list in pairs(times) do
      local editor = project:open()
      table.insert(list, editor:lua(OPEN, name))
      editor:quit()
    end
  end
  local small = quantile(times.small, 0.5)
  say("Open 100 items, server start included: %.0f ms", small)
  for name, how in pairs({ compacted = "compacted to fit a 200k window", whole = "all in a 1M window" }) do
    local large = quantile(times[name], 0.5)
    say("Open 10,000 items, %s: %.0f ms, ratio %.2f", how, large, large / small)
  end
end

-- A block is the processor time between two beats of a 1 ms timer, so a busy machine does not count.
local WATCH = [[
  seen.blocks, seen.shown = {}, {}
  local function used()
    local usage = vim.uv.getrusage()
    return (usage.utime.sec + usage.stime.sec) * 1e3 + (usage.utime.usec + usage.stime.usec) / 1e3
  end
  local buf, last, tick = vim.fn.winbufnr(window_of("conversation")), used(), 0
  vim.uv.new_timer():start(1, 1, vim.schedule_wrap(function()
    if tick ~= vim.b[buf].changedtick then
      tick = vim.b[buf].changedtick
      vim.cmd.redraw()
      local seconds, microseconds = vim.uv.gettimeofday()
      local tail = table.concat(vim.api.nvim_buf_get_lines(buf, -8, -1, false), " ")
      for word = #seen.shown + 1, tonumber(tail:match(".*w(%d+)") or 0) do
        seen.shown[word] = seconds * 1e3 + microseconds / 1e3
      end
    end
    local now = used()
    table.insert(seen.blocks, now - last)
    last = now
  end))
]]

local function streaming(project)
  local words = {}
  for word = 1, 10 * TOKENS_PER_SECOND do
    words[word] = "w" .. word .. (word % WORDS_IN_A_PARAGRAPH == 0 and "\n\n" or " ")
  end
  local editor = project:open()
  editor:command("set columns=200 lines=50")
  editor:command("Tine resume small")
  editor:displays("The end of small")
  project:script({ step.say(table.concat(words), { tokensPerSecond = TOKENS_PER_SECOND }) })
  editor:lua(WATCH)
  editor:command("Tine ask stream")
  vim.wait(#words / TOKENS_PER_SECOND * 1000)
  editor:wait("#seen.shown", #words)

  local timings = project:http("/timings")
  local began = timings[#timings].answered * 1000
  local blocks, delays = editor:get("seen.blocks"), editor:get("seen.shown")
  for word, shown in ipairs(delays) do
    -- The empty line after a paragraph is a token too.
    local tokens_before = word - 1 + math.floor((word - 1) / WORDS_IN_A_PARAGRAPH)
    delays[word] = shown - began - tokens_before * 1000 / TOKENS_PER_SECOND
  end
  say("Streaming at %d tokens a second: the longest block is %.1f ms", TOKENS_PER_SECOND, quantile(blocks, 1))
  say(
    "From the model to the screen: median %.0f ms, 99th percentile %.0f ms",
    quantile(delays, 0.5),
    quantile(delays, 0.99)
  )
end

start_up()
local project = Project.new()
grow(project, "small", 100, 200000)
grow(project, "compacted", 10000, 200000)
grow(project, "whole", 10000, 1000000)
opening(project)
streaming(project)
project:remove()
