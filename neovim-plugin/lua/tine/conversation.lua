-- What the user does to a pane's session: prompt, command, stop.

local outcome = require("tine.outcome")
local report = require("tine.report")
local server = require("tine.server")
local updates = require("tine.updates")

local M = {}

local NEEDS_NO_SESSION = { login = true, resume = true, running = true, blame = true, search = true, doctor = true }

---Calls `use` with the pane's session, which is started now if there is none.
---@param pane tine.Pane
---@param use fun(session: tine.Session)
---@param on_error fun(message: string)
local function with_session(pane, use, on_error)
  if pane.session then
    return use(pane.session)
  elseif pane.awaiting_session then
    return table.insert(pane.awaiting_session, { use = use, on_error = on_error })
  end
  local waiting = { { use = use, on_error = on_error } }
  pane.awaiting_session = waiting
  server.request("tine/new", { workspace = server.workspace() }, function(snapshot)
    pane.awaiting_session = nil
    local session = updates.follow(snapshot)
    if not pane.session then
      pane:begin(session, snapshot)
    end
    for _, waiter in ipairs(waiting) do
      waiter.use(session)
    end
  end, function(message)
    pane.awaiting_session = nil
    for _, waiter in ipairs(waiting) do
      waiter.on_error(message)
    end
  end)
end

M.with_session = with_session

---@param pane tine.Pane
---@param typed string
---@return boolean
local function runs_without_session(pane, typed)
  return not pane.session and NEEDS_NO_SESSION[typed:match("^/(%S+)")] == true
end

---Sends what the user typed. If that fails, it returns to the input.
---@param pane tine.Pane
---@param draft tine.Draft
function M.send(pane, draft)
  local origin = outcome.origin(pane)
  origin.typed = true
  require("tine.approval").forget_last()
  pane:remove_note("error")
  -- Whoever reads further up while they queue a prompt can stay there. What a command says must be seen.
  if not pane.session or pane.session.status == "idle" or draft.text:find("^[/!]") then
    pane:follow()
  end
  if runs_without_session(pane, draft.text) then
    return outcome.run(draft.text, origin)
  end
  local attachments = require("tine.cursor").with_cursor(draft)
  require("tine.languages").announce()
  local function failed(message, actions)
    pane:add_to_draft(draft)
    report.error(message, actions)
  end
  with_session(pane, function(session)
    origin.session_id = session.id
    local params = { sessionId = session.id, text = draft.text, attachments = attachments }
    server.request("tine/prompt", params, function(result)
      outcome.show(result, origin)
    end, failed)
  end, failed)
end

---@param pane tine.Pane
---@param command string
function M.command(pane, command)
  local origin = outcome.origin(pane)
  if runs_without_session(pane, command) then
    return outcome.run(command, origin)
  end
  with_session(pane, function(session)
    origin.session_id = session.id
    outcome.run(command, origin)
  end, report.error)
end

---Opens the snapshot that a request gives.
---@param pane tine.Pane
---@param method "tine/new"|"tine/resume"
---@param params table
function M.open(pane, method, params)
  local origin = outcome.origin(pane)
  params.workspace = server.workspace()
  server.request(method, params, function(snapshot)
    outcome.show({ open = snapshot }, origin)
  end)
end

---@param pane tine.Pane
function M.stop(pane)
  if pane.session then
    server.request("tine/cancel", { sessionId = pane.session.id })
  end
end

return M
