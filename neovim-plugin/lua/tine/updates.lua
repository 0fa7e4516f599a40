-- The sessions that are followed: orders their updates, fills gaps, and passes each change on to what shows it.

local Session = require("tine.session")
local buffers = require("tine.buffers")
local report = require("tine.report")
local server = require("tine.server")

local M = {}

---@type table<string, tine.Session>
local followed = {}

---@param session tine.Session
---@param was? tine.Status
local function changed(session, was)
  local pane = require("tine.pane").showing(session)
  if pane then
    pane:redraw()
  end
  require("tine.view.diff").close_if_answered(session)
  require("tine.view.aside").update(session.aside)
  local status = require("tine.status")
  status.refresh()
  if was and was ~= session.status then
    status.announce(session, pane)
    M.release()
  end
end

---@param session tine.Session
local function forget(session)
  followed[session.id] = nil
  local pane = require("tine.pane").showing(session)
  if pane then
    pane:switch(nil)
  end
end

---@param session tine.Session
local function sync(session)
  session.syncing = true
  server.request("tine/snapshot", { sessionId = session.id }, function(snapshot)
    if followed[session.id] then
      M.follow(snapshot)
    end
  end, function(message)
    session.syncing = false
    -- When the server has died, its successor is asked.
    if server.client() then
      forget(session)
      if #session.items > 0 then
        report.error(message)
      end
    end
  end)
end

---@param snapshot tine.Snapshot
---@return tine.Session
function M.follow(snapshot)
  local id = snapshot.session.id
  local session = followed[id] or Session.new(id)
  local was = session.status
  followed[id], session.syncing = session, false
  session:load(snapshot)
  buffers.add_folder(session.info.folder)
  if was then
    changed(session, was)
  end
  return session
end

---@param id string
---@return boolean
function M.follows(id)
  return followed[id] ~= nil
end

---@param item tine.Item
local function is_finished_tool(item)
  return item.kind == "tool" and item.state ~= "running"
end

---@param update tine.Update
function M.receive(update)
  local session = followed[update.sessionId]
  if update.changedFiles or vim.iter(update.items or {}):any(is_finished_tool) then
    buffers.reload()
  end
  if update.review or update.reset then
    require("tine.review").refresh()
  end
  if session and update.deleted then
    forget(session)
    report.notify(("%s was deleted."):format(session.info.label))
  elseif not session or session.syncing then
    -- The snapshot that is on its way has this.
    return
  elseif update.seq == session.seq + 1 and not update.reset then
    local was = session.status
    session:apply(update)
    changed(session, was)
  elseif update.seq > session.seq then
    sync(session)
  end
end

---Stops following the sessions that no pane has. One that is busy stays, so that its end can be announced.
function M.release()
  vim.schedule(function()
    for id, session in pairs(followed) do
      if session.status == "idle" and not require("tine.pane").showing(session) then
        followed[id] = nil
        if server.client() then
          server.request("tine/close", { sessionId = id }, function() end)
        end
      end
    end
  end)
end

---@param session tine.Session
function M.load_older(session)
  local cursor = session.older
  if not cursor or session.paging then
    return
  end
  session.paging = true
  server.request("tine/items", { sessionId = session.id, cursor = cursor }, function(page)
    session.paging = false
    if session.older == cursor then
      session:prepend(page)
      changed(session)
    end
  end, function(message)
    session.paging, session.older = false, nil
    report.error(message)
  end)
end

function M.disconnected()
  require("tine.running").receive({ label = "", rows = {} })
  for _, session in pairs(followed) do
    session.status, session.activity, session.approvals = "idle", "", {}
    changed(session)
  end
end

function M.connected()
  for _, session in pairs(followed) do
    sync(session)
  end
end

return M
