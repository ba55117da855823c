local server = require("coda.server")

local M = {}

local function report_version(program)
  local run = vim.system({ program, "--version" }, { text = true }):wait()
  if run.code == 0 then
    vim.health.ok(vim.trim(run.stdout))
  else
    vim.health.error(("%s --version failed: %s"):format(program, vim.trim(run.stderr)))
  end
end

function M.check()
  vim.health.start("coda")
  local obstacle = server.obstacle()
  if obstacle then
    vim.health.error(obstacle)
  else
    report_version(server.program())
  end
  for program, use in pairs({ git = "Parking", ["git-wrapup"] = "Restoring or :Coda wrapup" }) do
    if vim.fn.executable(program) == 1 then
      report_version(program)
    else
      vim.health.warn(("%s needs %s on PATH"):format(use, program))
    end
  end
end

return M
