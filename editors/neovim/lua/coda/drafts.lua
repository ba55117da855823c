-- Opens drafts, and closes each one once it is committed or discarded.
local server = require("coda.server")

local M = {}

--- Runs a command that may open a draft, and notes there where the cursor came from.
function M.open(command, arguments)
  local origin = { buffer = vim.api.nvim_get_current_buf(), view = vim.fn.winsaveview() }
  server.execute(command, arguments, function(result)
    -- The request to show the draft may still be on its way.
    local draft = result.blank ~= nil and vim.fn.bufadd(result.path)
    if draft and draft ~= origin.buffer then
      vim.b[draft].coda_origin = origin
    end
    if result.blank then
      vim.cmd.startinsert()
    end
  end)
end

local function close(draft)
  local origin = vim.b[draft].coda_origin or { buffer = vim.fn.bufnr("#") }
  if vim.api.nvim_get_current_buf() == draft and vim.fn.buflisted(origin.buffer) == 1 then
    vim.cmd("silent buffer! " .. origin.buffer)
    vim.fn.winrestview(origin.view or vim.empty_dict())
  end
  vim.api.nvim_buf_delete(draft, { force = true })
end

--- Runs `coda.commit` or `coda.discard` on the current buffer.
function M.finish(command, ...)
  local draft = vim.api.nvim_get_current_buf()
  if command == "coda.commit" and vim.bo.filetype == "markdown" and vim.api.nvim_buf_get_name(0) ~= "" then
    vim.cmd("silent update")
  end
  local tick = vim.b[draft].changedtick
  server.execute(command, { vim.uri_from_bufnr(draft), ... }, function(result)
    if not vim.api.nvim_buf_is_valid(draft) or type(result.question) == "string" then
      return
    end
    -- A slow commit hook leaves time to type more, and that must not be thrown away.
    if vim.b[draft].changedtick == tick then
      close(draft)
    end
  end)
end

return M
