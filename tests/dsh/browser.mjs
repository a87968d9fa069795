// Does what the page of the `web` profile does: it opens a session with each preset and sends it one prompt.
export const name = 'browser'
export const inject = ['sessionController', 'tools']

export function apply(ctx, { cwd, presets }) {
  async function visit(agentPreset) {
    const { sessionId } = await ctx.sessionController.create({ cwd, agentPreset })
    const events = [], ended = Promise.withResolvers()
    ctx.on('session/event', (session, event) => {
      if (session.id === sessionId && events.push(event) && event.type === 'turn/end') ended.resolve([agentPreset, events])
    })
    const content = [{ type: 'text', text: `[${agentPreset}]` }]
    await ctx.sessionController.prompt({ sessionId, requestId: sessionId, mode: 'queue', content }, new AbortController().signal)
    return ended.promise
  }
  ctx.get('loader').await().then(() => Promise.all(presets.map(visit))).then(
    visits => console.log(`visited ${JSON.stringify(Object.fromEntries(visits))}`),
    error => console.log(`visited ${JSON.stringify({ error: error.message })}`))
}
