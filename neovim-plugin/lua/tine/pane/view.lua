-- A pane's windows while it is open. They come and go together, whatever command closes one.

local Input = require("tine.pane.input")
local Transcript = require("tine.pane.transcript")
local blocks = require("tine.pane.blocks")
local keys = require("tine.pane.keys")
local layout = require("tine.pane.layout")
local text = require("tine.text")
local window = require("tine.view.window")

---@class tine.View
---@field pane tine.Pane
---@field transcript tine.Transcript
---@field input tine.Input
---@field group integer
---@field input_height integer
---@field approvals? tine.Approval[] Those whose keys are mapped.
local View = {}
View.__index = View

local GAUGE_GROUPS = { ok = "TineOk", warning = "TineWarning", full = "TineError" }
local MIN_LABEL_WIDTH = 10

---@param part tine.Transcript|tine.Input
---@return boolean
local function stands(part)
  return vim.api.nvim_win_is_valid(part.win)
    and vim.api.nvim_win_get_buf(part.win) == part.buf
    and vim.api.nvim_buf_is_loaded(part.buf)
end

---@return boolean
function View:whole()
  return stands(self.transcript) and stands(self.input)
end

---@return boolean
function View:in_this_tab()
  return self:whole() and vim.api.nvim_win_get_tabpage(self.input.win) == vim.api.nvim_get_current_tabpage()
end

---Two panes and the user's own window each need a third.
---@return boolean
function View.has_room_beside()
  return vim.o.columns >= 3 * layout.MIN_WIDTH
end

---@param pane tine.Pane
---@param width integer
---@return string
local function winbar(pane, width)
  local session, welcome = pane.session, pane.welcome
  if not session then
    local facts = welcome and welcome.model and welcome.model .. " · " .. welcome.mode or ""
    return (" %%#TineTitle#Tine%%*%%=%%#TineDim#%s%%* "):format(text.literal(text.fit(facts, width - 7)))
  end
  local info, gauge = session.info, session.gauge
  local room = width - vim.api.nvim_strwidth(info.mode .. gauge.label) - 7
  local model = text.fit(info.model, room - MIN_LABEL_WIDTH - 3)
  local facts = (model ~= "" and model .. " · " or "") .. info.mode .. " · "
  local label = text.fit(info.label, width - vim.api.nvim_strwidth(facts .. gauge.label) - 4)
  return (" %%#TineTitle#%s%%*%%=%%#TineDim#%s%%#%s#%s%%* "):format(
    text.literal(label),
    text.literal(facts),
    GAUGE_GROUPS[gauge.level],
    text.literal(gauge.label)
  )
end

function View:draw()
  local pane, transcript = self.pane, self.transcript
  local session = pane.session
  local bar = winbar(pane, vim.api.nvim_win_get_width(transcript.win))
  if bar ~= vim.wo[transcript.win].winbar then
    window.set(transcript.win, { winbar = bar })
  end
  transcript:draw(blocks.of(pane))
  if pane.goal then
    transcript:reveal(pane.goal)
    pane.goal = nil
  end
  if self.approvals ~= (session and session.approvals) then
    keys.map_choices(pane, self.approvals or {})
    self.approvals = session and session.approvals
  end
  self.input:decorate()
  self:page()
end

function View:page()
  local session = self.pane.session
  if session and session.older and self:whole() and self.transcript:near_top() then
    require("tine.updates").load_older(session)
  end
end

---@param height integer
function View:fit_input(height)
  local following = self.transcript:following()
  self.input_height = height
  layout.resize(self.transcript.win, self.input.win, height)
  if following then
    self.transcript:to_end()
  end
end

---@param keep? integer A window to leave open.
function View:close(keep)
  vim.api.nvim_del_augroup_by_id(self.group)
  if vim.api.nvim_get_current_win() == self.input.win then
    vim.cmd.stopinsert()
  end
  for _, part in ipairs({ self.input, self.transcript }) do
    if vim.api.nvim_win_is_valid(part.win) then
      window.set(part.win, { winfixwidth = false, winfixheight = false })
    end
    if stands(part) and part.win ~= keep then
      window.close(part.win)
    end
  end
end

---After `:only` in one of its windows the pane fills the tab page. After any other loss it closes.
function View:mend()
  if self.pane.view ~= self or self:whole() then
    return
  end
  local wins = vim.tbl_filter(function(win)
    return not window.is_float(win)
  end, vim.api.nvim_tabpage_list_wins(0))
  local survivor = stands(self.input) and self.input or stands(self.transcript) and self.transcript
  if survivor and #wins == 1 and wins[1] == survivor.win then
    local was_input = survivor == self.input
    self.pane:set_view({ layout = "split", reuse = survivor.win })
    if was_input then
      vim.api.nvim_set_current_win(self.pane.view.input.win)
    end
  else
    self.pane:close()
  end
end

function View:watch()
  local function on(events, options, callback)
    options.group, options.callback = self.group, callback
    vim.api.nvim_create_autocmd(events, options)
  end
  local function mend_soon()
    vim.schedule(function()
      self:mend()
    end)
  end
  for part, other in pairs({ [self.transcript] = self.input, [self.input] = self.transcript }) do
    on("WinClosed", { pattern = tostring(part.win) }, mend_soon)
    on({ "BufWinLeave", "BufUnload" }, { buffer = part.buf }, mend_soon)
    on("WinEnter", { buffer = part.buf }, function()
      self.pane:make_current()
    end)
    -- So that `:q` closes both, and quits Neovim if the pane is all that is left.
    on("QuitPre", { buffer = part.buf }, function()
      if vim.api.nvim_get_current_win() == part.win and stands(other) then
        window.close(other.win)
      end
    end)
  end
  local function follow_cursor()
    require("tine.cursor").refresh(self.pane)
  end
  on({ "CursorMoved", "BufEnter", "LspAttach" }, {}, follow_cursor)
  follow_cursor()
  on("WinScrolled", {}, function()
    self:page()
  end)
  on({ "VimResized", "WinResized" }, {}, function(event)
    if event.event == "VimResized" and self:whole() then
      self:fit_input(self.input_height)
    end
    self.pane:redraw()
  end)
  -- A floating pane would cover the window that the user has moved to.
  on("WinEnter", {}, function()
    vim.schedule(function()
      if
        self.pane.view == self
        and self:in_this_tab()
        and window.is_float(self.input.win)
        and not window.is_float(0)
      then
        self.pane:close()
      end
    end)
  end)
end

---@param pane tine.Pane
---@param placement tine.Placement
---@return tine.View
function View.open(pane, placement)
  local transcript_win, input_win = layout.open(placement)
  local transcript_buf, input_buf = vim.api.nvim_win_get_buf(transcript_win), vim.api.nvim_win_get_buf(input_win)
  local self = setmetatable({ pane = pane, input_height = layout.MIN_INPUT_HEIGHT }, View)
  self.group = vim.api.nvim_create_augroup("tine.pane." .. input_buf, {})
  self.transcript = Transcript.new(transcript_buf, transcript_win)
  self.input = Input.new(self, input_buf, input_win)
  self.input:show_draft()
  keys.map(pane, "conversation", transcript_buf)
  keys.map(pane, "input", input_buf)
  self:watch()
  return self
end

return View
