-- How soon streamed text is on the screen, and how long it holds Neovim up.

local figures = require("bench.figures")
local step = require("step")

local TOKENS_PER_SECOND = 200
local SENTENCE = "The **parser** in `src/parse.ts` reads § one token, and then § decides.\n"
local CODE = 'local a = parse("text", { depth = 1 }) -- §\n'

local function source_file()
  return (table.concat(vim.fn.readfile("lua/tine/pane/transcript.lua"), "\n"):gsub("%)\n", ") -- §\n"))
end

-- Each `§` becomes a numbered word, whose way to the screen is timed.
local ANSWERS = {
  {
    "Paragraphs, lists and code",
    ("%s\n%s\n```lua\n%s```\n\n"):format(SENTENCE:rep(12), ("- " .. SENTENCE):rep(12), CODE:rep(12)):rep(5),
  },
  { "One source file", ("```lua\n%s\n```\n\nDone §"):format(source_file()) },
  { "One list", ("1. " .. SENTENCE):rep(150) },
  {
    "One table",
    "| File | Line | Note |\n|---|---|---|\n" .. ("| `src/f.ts` | 1 | a **short** § note here |\n"):rep(160),
  },
}

-- A word is shown when a redraw ends. A block is the processor time between two beats of a 1 ms timer,
-- so a busy machine does not count.
local WATCH = [[
  seen.blocks, seen.shown = {}, {}
  local function used()
    local usage = vim.uv.getrusage()
    return (usage.utime.sec + usage.stime.sec) * 1e3 + (usage.utime.usec + usage.stime.usec) / 1e3
  end
  local buf, last, tick = vim.fn.winbufnr(window_of("conversation")), used(), 0
  vim.api.nvim_set_decoration_provider(vim.api.nvim_create_namespace("bench"), { on_end = function()
    if tick ~= vim.b[buf].changedtick then
      tick = vim.b[buf].changedtick
      local seconds, microseconds = vim.uv.gettimeofday()
      local tail = table.concat(vim.api.nvim_buf_get_lines(buf, -12, -1, false), " ")
      for word = #seen.shown + 1, tonumber(tail:match(".*w(%d+)x") or 0) do
        seen.shown[word] = seconds * 1e3 + microseconds / 1e3
      end
    end
  end })
  vim.uv.new_timer():start(1, 1, vim.schedule_wrap(function()
    local now = used()
    table.insert(seen.blocks, now - last)
    last = now
  end))
]]

local function stream(project, name, answer)
  local count = 0
  local text = answer:gsub("§", function()
    count = count + 1
    return ("w%dx"):format(count)
  end)
  local editor = project:open()
  editor:command("set columns=200 lines=50")
  editor:ask("warm up", "OK.")
  project:script({ step.say(text, { tokensPerSecond = TOKENS_PER_SECOND }) })
  editor:lua(WATCH)
  editor:command("Tine ask stream")
  -- The scripted model sends a token for each run of text up to a space or a line end.
  local tokens, due = 0, {}
  for token in text:gmatch("%S*%s?") do
    if token:find("^w%d+x") then
      table.insert(due, tokens * 1000 / TOKENS_PER_SECOND)
    end
    tokens = tokens + 1
  end
  vim.wait(due[count])
  editor:wait("#seen.shown", count)

  local timings = project:http("/timings")
  local began = timings[#timings].answered * 1000
  local blocks, delays = editor:get("seen.blocks"), editor:get("seen.shown")
  editor:quit()
  for word, shown in ipairs(delays) do
    delays[word] = shown - began - due[word]
  end
  local median, most, longest =
    figures.quantile(delays, 0.5), figures.quantile(delays, 0.99), figures.quantile(delays, 1)
  figures.say("  %s: %.0f / %.0f / %.0f ms; %.1f ms", name, median, most, longest, figures.quantile(blocks, 1))
end

return function(project)
  figures.say("At 200 tokens a second, from the model to the screen: median / 99%% / longest; the longest block")
  for _, answer in ipairs(ANSWERS) do
    stream(project, unpack(answer))
  end
end
