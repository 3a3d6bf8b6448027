//! Headless Firefox, driven through Marionette.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::browser::Tabs;
use crate::support::{Sandbox, testdata, tool, wait_until};

/// Any free port, and no requests of the browser's own.
const SETTINGS: &str = r#"
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
"#;

pub struct Firefox {
    process: Child,
    socket: BufReader<TcpStream>,
}

impl Firefox {
    pub fn start(sandbox: &Sandbox) -> Self {
        let profile = sandbox.temp_dir();
        std::fs::write(profile.join("user.js"), SETTINGS).unwrap();
        let mut firefox = sandbox.command(tool("firefox"));
        firefox.args(["--headless", "--marionette", "--no-remote", "--profile"]).arg(&profile);
        let process = firefox.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let port =
            || std::fs::read_to_string(profile.join("MarionetteActivePort")).ok()?.parse().ok();
        wait_until(|| port().is_some());
        let socket = BufReader::new(TcpStream::connect(("127.0.0.1", port().unwrap())).unwrap());
        let mut firefox = Self { process, socket };
        firefox.receive();
        firefox.call("NewSession", json!({}));
        firefox.call("SetWindowRect", json!({"width": 1400, "height": 900}));
        firefox
    }

    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.socket.read_until(b':', &mut length).unwrap();
        let length = String::from_utf8(length).unwrap().trim_end_matches(':').parse().unwrap();
        serde_json::from_reader((&mut self.socket).take(length)).unwrap()
    }

    fn call(&mut self, command: &str, parameters: Value) -> Value {
        let request = json!([0, 0, format!("WebDriver:{command}"), parameters]).to_string();
        write!(self.socket.get_mut(), "{}:{request}", request.len()).unwrap();
        let answer = self.receive();
        assert!(answer[2].is_null(), "{answer}");
        answer[3].clone()
    }
}

impl Tabs for Firefox {
    fn open(&mut self, address: &str) {
        let tab = self.call("NewWindow", json!({"type": "tab"}));
        self.call("SwitchToWindow", json!({"handle": tab["handle"]}));
        self.call("Navigate", json!({"url": address}));
    }

    fn see(&mut self, expression: &str) -> Value {
        let observer = testdata("report/observer.js");
        let script = format!("{observer}\nreturn settled().then(() => {expression})");
        self.call("ExecuteScript", json!({"script": script}))["value"].clone()
    }

    fn click(&mut self, selector: &str, start: &str) {
        let point =
            self.see(&format!("middleOf({}, {}).map(Math.round)", json!(selector), json!(start)));
        let actions = json!([
            {"type": "pointerMove", "x": point[0], "y": point[1]},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]);
        let mouse = json!({"type": "pointer", "id": "mouse", "actions": actions});
        self.call("PerformActions", json!({"actions": [mouse]}));
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
