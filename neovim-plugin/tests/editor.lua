-- A child Neovim with the plugin, driven by keys as a user would drive it.

local expect = require("expect")

local Editor = {}
Editor.__index = Editor

-- Stands in for a notification plugin and a picker plugin.
local RECORDERS = [[
  seen = { notifications = {} }
  vim.notify = function(message) table.insert(seen.notifications, message) end
  vim.ui.select = function(rows, options, on_row)
    seen.menu = { rows = rows, labels = vim.tbl_map(options.format_item, rows), on_row = on_row }
  end
  function window_of(name)
    return vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(win)
      return vim.endswith(vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(win)), "/" .. name)
    end)
  end
]]

function Editor.start(folder, env, arguments)
  local command = { vim.v.progpath, "--clean", "-n", "--embed", "--headless", "--cmd", "set columns=120" }
  local channel = vim.fn.jobstart(vim.list_extend(command, arguments), { rpc = true, cwd = folder, env = env })
  local self = setmetatable({ channel = channel }, Editor)
  self:lua(RECORDERS)
  return self
end

function Editor:lua(code, ...)
  -- A request to an editor that waits for a key would never return. The watchdog ends one that starts to wait.
  expect.eventually(function()
    return vim.rpcrequest(self.channel, "nvim_get_mode").blocking
  end, false)
  local pid, watchdog = vim.fn.jobpid(self.channel), vim.uv.new_timer()
  watchdog:start(expect.TIMEOUT_MS, 0, function()
    vim.uv.kill(pid, "sigkill")
  end)
  local answered, result = pcall(vim.rpcrequest, self.channel, "nvim_exec_lua", code, { ... })
  watchdog:close()
  assert(answered, result)
  if result ~= vim.NIL then
    return result
  end
end

function Editor:get(expression)
  return self:lua("return " .. expression)
end

function Editor:wait(expression, wanted)
  expect.eventually(function()
    return self:get(expression)
  end, wanted)
end

function Editor:keys(keys)
  vim.rpcrequest(self.channel, "nvim_input", keys)
end

function Editor:command(command)
  self:keys("<C-\\><C-n>:" .. command:gsub("<", "<lt>") .. "<CR>")
end

---The text of the window in this tab page whose buffer's name ends so, or "".
function Editor:text(name)
  return self:lua(
    [[local win = window_of(...)
      return win and table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(win), 0, -1, false), "\n") or ""]],
    name
  )
end

function Editor:shows(part, name)
  return expect.eventually_contains(function()
    return self:text(name or "conversation")
  end, part)
end

function Editor:hides(part, name)
  return expect.eventually_lacks(function()
    return self:text(name or "conversation")
  end, part)
end

function Editor:holds(name, text)
  expect.eventually(function()
    return self:text(name)
  end, text)
end

---All but the command line.
function Editor:screen()
  return self:lua([[
    vim.cmd.redraw()
    local lines = {}
    for row = 1, vim.o.lines - 1 do
      local cells = {}
      for column = 1, vim.o.columns do cells[column] = vim.fn.screenstring(row, column) end
      lines[row] = table.concat(cells)
    end
    return table.concat(lines, "\n")
  ]])
end

function Editor:displays(part)
  return expect.eventually_contains(function()
    return self:screen()
  end, part)
end

function Editor:notified(part)
  return expect.eventually_contains(function()
    return table.concat(self:get("seen.notifications"), "\n")
  end, part)
end

function Editor:is_in(name)
  self:wait("vim.fs.basename(vim.api.nvim_buf_get_name(0))", name)
end

function Editor:idle()
  self:wait([[require("tine").status():find("^Tine %d") ~= nil]], true)
end

---Sends a prompt, and waits for this answer and the end of the turn.
function Editor:ask(prompt, answer)
  self:command("Tine ask " .. prompt)
  self:shows(answer)
  self:idle()
end

---Puts the cursor on the first line of a window that holds this text.
function Editor:go_to(part, name)
  self:shows(part, name)
  self:keys("<C-\\><C-n>")
  self:lua(
    [[local part, name = ...
      vim.api.nvim_set_current_win(window_of(name))
      vim.fn.cursor(1, 1)
      vim.fn.search("\\V" .. part, "c")]],
    part,
    name or "conversation"
  )
end

---Picks the first row that holds this text, from `vim.ui.select` or from a list with diffs.
function Editor:pick(part)
  expect.eventually_contains(function()
    return self:get([[seen.menu and table.concat(seen.menu.labels, "\n") or ""]]) .. self:text("rows")
  end, part)
  if self:text("rows") ~= "" then
    self:go_to(part, "rows")
    return self:keys("<CR>")
  end
  self:lua(
    [[local menu, part = seen.menu, ...
      seen.menu = nil
      for index, label in ipairs(menu.labels) do
        if label:find(part, 1, true) then
          return vim.schedule(function() menu.on_row(menu.rows[index], index) end)
        end
      end]],
    part
  )
end

---Answers a question on the command line.
function Editor:reply(text, question)
  expect.eventually_contains(function()
    return self:get("vim.fn.getcmdprompt()")
  end, question)
  self:keys("<C-u>" .. text .. "<CR>")
end

function Editor:quit(command)
  self:command(command or "qall!")
  expect.equal(vim.fn.jobwait({ self.channel }, expect.TIMEOUT_MS), { 0 })
  self.channel = nil
end

return Editor
