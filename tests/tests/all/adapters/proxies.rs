//! The real binary behind an HTTP and a SOCKS5 proxy.

use baton_bot_tests::{Certificate, Discord, Platform, Slack, Telegram, eventually, program};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::site::{OWNER, Site};

/// Leads to one address, whatever is asked for. Its connections end with it.
async fn relay(listener: TcpListener, to: String) {
    let mut connections = JoinSet::new();
    while let Ok((mut near, _)) = listener.accept().await {
        let mut far = TcpStream::connect(&to).await.unwrap();
        connections.spawn(async move {
            let mut asked = [0; 1024];
            if near.read(&mut asked).await? > 0 && asked[0] == 5 {
                near.write_all(&[5, 0]).await?;
                near.read_exact(&mut asked[..10]).await?;
                near.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
            } else {
                near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
            }
            copy_bidirectional(&mut near, &mut far).await
        });
    }
}

async fn receives_through_a_proxy(chat: impl Platform + Clone + 'static, url: &str, certificate: &Certificate) {
    for scheme in ["http", "socks5"] {
        let site = Site::on(chat.clone()).await;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        std::fs::write(site.home.path().join("roots.pem"), &certificate.pem).unwrap();
        let mut command = site.command(&program::baton(), "run");
        command.env("HTTPS_PROXY", format!("{scheme}://{}", listener.local_addr().unwrap()));
        command.env("SSL_CERT_FILE", "roots.pem");
        let proxy = tokio::spawn(relay(listener, url.trim_start_matches("https://").to_owned()));
        let mut bot = site.spawn(command);
        chat.board().ready().await;
        chat.say(OWNER, scheme);
        site.chat.expect(OWNER, &format!("heard: {scheme}")).await;

        // A connection that went round the proxy would not notice.
        proxy.abort();
        let has_noticed = || bot.printed().contains("trying again").then_some(());
        eventually(has_noticed, || format!("{scheme}: it receives without the proxy")).await;
        bot.signal(rustix::process::Signal::KILL);
        bot.ended().await;
        chat.board().disconnect();
    }
}

#[tokio::test]
async fn every_poll_and_socket_takes_the_proxy() {
    let certificate = Certificate::generate();
    let tls = Some(&certificate);
    let (telegram, discord, slack) = (Telegram::start(tls).await, Discord::start(tls).await, Slack::start(tls).await);
    receives_through_a_proxy(telegram.clone(), &telegram.url, &certificate).await;
    receives_through_a_proxy(discord.clone(), &discord.url, &certificate).await;
    receives_through_a_proxy(slack.clone(), &slack.url, &certificate).await;
}
