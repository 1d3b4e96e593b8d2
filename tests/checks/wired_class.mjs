// Prints what code can tell about a class, without wires and with them.
const { wire } = await import(process.argv[2])

function observe(isWired) {
  class Base {
    constructor() {
      this.id = 1
    }

    inherited() {
      return this.id
    }
  }
  class Session extends Base {}
  const reads = []
  if (isWired) {
    wire(Session.prototype, 'events', () => reads.push('events'))
    wire(Session, 'Config', () => reads.push('Config'))
  }
  const session = new Session()
  const keys = []
  for (const key in session) keys.push(key)
  const missing = ['events' in session, 'Config' in Session, typeof session.events, typeof Session.Config]
  session.events = [1]
  const assigned = [session.events, Object.getOwnPropertyDescriptor(session, 'events'), Object.keys(new Session())]
  return { reads, keys, missing, assigned, kin: [session instanceof Base, session.inherited(), session.constructor.name] }
}

console.log(JSON.stringify([observe(false), observe(true)]))
