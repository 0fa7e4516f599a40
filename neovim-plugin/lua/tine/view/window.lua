-- Scratch buffers, floats and tab pages for Tine's views, and the choice of a window for a file.

local report = require("tine.report")
local text = require("tine.text")

require("tine.view.highlights")()

local M = {}

local PLAIN = {
  colorcolumn = "",
  conceallevel = 0,
  cursorbind = false,
  cursorline = false,
  diff = false,
  fillchars = "fold: ,eob: ",
  foldcolumn = "0",
  foldmethod = "manual",
  list = false,
  number = false,
  relativenumber = false,
  scrollbind = false,
  scrolloff = 0,
  signcolumn = "no",
  spell = false,
  statuscolumn = "",
  wrap = true,
  linebreak = true,
  breakindent = true,
  smoothscroll = true,
}

---Runs now or, since the command-line window locks all others, once that is closed.
---@param run fun()
function M.when_unlocked(run)
  if vim.fn.getcmdwintype() == "" then
    return run()
  end
  vim.api.nvim_create_autocmd("CmdwinLeave", { once = true, callback = vim.schedule_wrap(run) })
end

---A buffer that is never written and goes with its last window.
---@param name string
---@param lines? string[] Makes it read-only.
---@return integer
function M.scratch(name, lines)
  local buf = vim.api.nvim_create_buf(false, true)
  -- A session file may have brought back a buffer of this name. Then this one does without.
  pcall(vim.api.nvim_buf_set_name, buf, ("tine://%d/%s"):format(buf, text.one_line(name)))
  vim.bo[buf].bufhidden = "wipe"
  if lines then
    vim.bo[buf].undolevels = -1
    vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
    vim.bo[buf].modifiable = false
  end
  return buf
end

---Sets options for the window's present buffer only.
---@param win integer
---@param options table<string, any>
function M.set(win, options)
  for name, value in pairs(options) do
    vim.api.nvim_set_option_value(name, value, { win = win, scope = "local" })
  end
end

---Takes away the columns and marks that suit code.
---@param win integer
---@param options? table<string, any>
function M.plain(win, options)
  M.set(win, vim.tbl_extend("force", PLAIN, options or {}))
end

---@param buf integer
---@param keys table<string, function>
---@param modes? string|string[]
function M.map(buf, keys, modes)
  for key, run in pairs(keys) do
    vim.keymap.set(modes or "n", key, run, { buffer = buf, nowait = true })
  end
end

---The middle of the screen, less a border.
---@param width integer At most this wide.
---@param height integer At most this high.
---@return { row: integer, col: integer, width: integer, height: integer }
function M.centre(width, height)
  local rows = vim.o.lines - vim.o.cmdheight - 1
  width, height = math.max(1, math.min(width, vim.o.columns - 2)), math.max(1, math.min(height, rows - 2))
  return {
    row = math.floor((rows - height - 2) / 2),
    col = math.floor((vim.o.columns - width - 2) / 2),
    width = width,
    height = height,
  }
end

---The configuration of a bordered float.
---@param area { row: integer, col: integer, width: integer, height: integer }
---@param title? string
---@param footer? string
---@return vim.api.keyset.win_config
function M.frame(area, title, footer)
  local function label(words)
    return words and " " .. text.fit(words, area.width - 2) .. " " or ""
  end
  return vim.tbl_extend("force", area, {
    relative = "editor",
    border = vim.o.winborder:find("^%a+$") and vim.o.winborder ~= "none" and vim.o.winborder or "rounded",
    title = label(title),
    footer = { { label(footer), "TineDim" } },
  })
end

---Closes a window, or empties it if it is the last.
---@param win? integer
function M.close(win)
  if win and vim.api.nvim_win_is_valid(win) and not pcall(vim.api.nvim_win_close, win, true) then
    vim.api.nvim_win_call(win, function()
      vim.cmd("silent! enew")
    end)
  end
end

---Opens a float over everything and enters it. `q` and Esc close it.
---@param buf integer
---@param frame vim.api.keyset.win_config
---@return integer win
function M.overlay(buf, frame)
  vim.cmd.stopinsert()
  local win = vim.api.nvim_open_win(buf, true, vim.tbl_extend("force", frame, { zindex = 50 }))
  M.plain(win, { winbar = "" })
  local function close()
    M.close(win)
  end
  M.map(buf, { q = close, ["<Esc>"] = close })
  return win
end

---Shows buffers side by side in a tab page of their own, which leaves the user's layout and diffs as they are.
---@param bufs integer[]
---@return integer[] wins
---@return fun() close Also returns to where the user was, if they are still here.
function M.tab(bufs)
  vim.cmd.stopinsert()
  local home = vim.api.nvim_get_current_win()
  vim.cmd("tab split")
  local wins = { vim.api.nvim_get_current_win() }
  M.set(wins[1], { winfixbuf = false })
  vim.api.nvim_win_set_buf(wins[1], bufs[1])
  for index = 2, #bufs do
    wins[index] = vim.api.nvim_open_win(bufs[index], true, { split = "right" })
  end
  return wins,
    function()
      local inside = vim.list_contains(wins, vim.api.nvim_get_current_win())
      vim.iter(wins):each(M.close)
      if inside and vim.api.nvim_win_is_valid(home) then
        vim.api.nvim_set_current_win(home)
      end
    end
end

---@param win integer
---@return boolean
function M.is_float(win)
  return vim.api.nvim_win_get_config(win).relative ~= ""
end

---@param win integer
---@return boolean
local function takes_files(win)
  local options = vim.wo[win]
  local buffer = vim.bo[vim.api.nvim_win_get_buf(win)]
  local special = buffer.buftype ~= "" or buffer.filetype == "netrw" or options.diff or options.winfixbuf
  return not (special or M.is_float(win) or options.previewwindow or (buffer.modified and not vim.o.hidden))
end

---Opens a file in the window that shows it, the last one used for files, or a new one.
---@param location tine.Location
function M.edit(location)
  vim.cmd.stopinsert()
  local buf = vim.fn.bufadd(vim.fn.fnamemodify(location.path, ":."))
  local wins = { vim.fn.win_getid(), vim.fn.win_getid(vim.fn.winnr("#")), unpack(vim.api.nvim_tabpage_list_wins(0)) }
  local shown = vim.fn.bufwinid(buf)
  local win = shown ~= -1 and shown or vim.iter(wins):find(takes_files)
  if win then
    vim.api.nvim_set_current_win(win)
  else
    vim.cmd(require("tine.config").get("side") == "left" and "botright vnew" or "topleft vnew")
    vim.bo.bufhidden = "wipe"
  end
  vim.bo[buf].buflisted = true
  local opened, problem = pcall(vim.api.nvim_command, "buffer " .. buf)
  if not opened then
    return report.warn(tostring(problem))
  end
  if location.line then
    vim.cmd(("normal! %dGzv"):format(math.max(1, math.min(location.line, vim.fn.line("$")))))
  end
end

return M
